"""Reads the Markdown files that define Gemini CLI's agents, and finds the one that a child was made from."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger.events import Authority, Definition
from ledger.sources.folders import local_folder
from ledger.sources.front_matter import files_naming, read_front_matter
from ledger.sources.gemini_cli.layout import Chat
from ledger.sources.reader import Diagnostic
from ledger.sources.records import SHAPE_ERRORS, Unreadable, describe
from ledger.sources.transcript.definitions import Agent, definition_among, imported_candidates, is_local
from ledger.sources.transcript.items import Described, Place


def read_agent_file(path: Path) -> Agent:
    settings, body = read_front_matter(path, bare_colons=False)
    try:
        model = None if settings.get("model") == "inherit" else settings.get("model")
        definition = Definition(
            description=settings.get("description"), instructions=body, model=model, path=str(path)
        )
        return definition, Authority(tools=settings.get("tools"))
    except SHAPE_ERRORS as error:
        raise Unreadable(path, None, describe(error)) from None


def find_agent_files(role: str, project: str | None, chats: Path) -> list[Path]:
    """The files with that name inside, in the project and in the home above the `chats` folder.

    Which of two wins depends on whether the human has acknowledged the project's, so they must agree.
    """
    folders = [folder / ".gemini" for folder in filter(None, [local_folder(project)])]
    if chats.match("tmp/*/chats"):
        home = chats.parents[2]
        folders.append(home.parents[1] / ".gemini" if home.match(".cache/.gemini") else home)
    readable = (folder for folder in dict.fromkeys(folders) if os.access(folder / "agents", os.R_OK))
    return files_naming(
        role, (path for folder in readable for path in sorted(folder.glob("agents/[!_]*.md")))
    )


def define(
    chat: Chat, project: str | None, imported: Sequence[Path], role: str
) -> Iterator[Described | Diagnostic]:
    named = () if is_local(project) else files_naming(role, imported)
    paths = find_agent_files(role, project, chat.folder) or imported_candidates(
        named, chat.path, project, ".gemini"
    )
    return definition_among(paths, read_agent_file, "agent file", Place)
