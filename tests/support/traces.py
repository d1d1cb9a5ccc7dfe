"""What tests usually ask of a trace."""


def said(task):
    return [(each.author, each.instructions) for each in task.revisions]


def answers(task):
    """Each with whether it was delivered, and whether it was late."""
    return [(each.text, each.delivered, each.late) for each in task.results]


def calls(task):
    return [(each.tool, each.outcome) for each in task.tool_calls]
