"""The text that a command reads or prints, where the line itself gives it."""

from ledger.shell.model import Command, Expansion, Word


def input_of(command: Command) -> Word | None:
    """Its here-document, or what `echo`, `printf` or `cat` pipes into it."""
    if command.here_text is not None:
        return command.here_text
    return output_of(command.piped_from[0]) if len(command.piped_from) == 1 else None


def output_of(command: Command) -> Word | None:
    """What `echo`, `printf` or a `cat` of a here-document prints. None for anything else."""
    words = list(command.arguments)
    match command.program, words:
        case "cat", [] | ["-"]:
            return command.here_text
        case "echo", ["-n", *rest]:
            text = " ".join(rest)
        case "echo", ["-e", *rest]:
            text = _with_line_breaks(" ".join(rest)) + "\n"
        case "echo", _:
            text = " ".join(words) + "\n"
        case "printf", [template] if "%" not in template:
            text = _with_line_breaks(template)
        case "printf", ["%s" | "%s\\n" as template, *rest]:
            text = "".join(word + _with_line_breaks(template[2:]) for word in rest)
        case _:
            return None
    # Shells differ in what they make of other escapes.
    is_certain = all(word.literal for word in words) and "\\" not in text
    return Word(text) if is_certain else Expansion(text)


def _with_line_breaks(text: str) -> str:
    return text if "\\\\" in text else text.replace("\\n", "\n").replace("\\t", "\t")
