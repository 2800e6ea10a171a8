"""The Claude records that concern sub-agents."""


def spawn(claude, call="c1", tool="Agent", background=False, **fields):
    arguments = {"description": f"job {call}", "subagent_type": "Explore", "prompt": "PRIVATE PROMPT"}
    return claude.call(tool, arguments | {"run_in_background": background}, call, **fields)


def launched(claude, call="c1", agent="a1"):
    return claude.result("Launched", call, toolUseResult={"status": "async_launched", "agentId": agent})


def notification(agent="a1", call="c1", status="completed"):
    tool_use = f"<tool-use-id>{call}</tool-use-id>\n" if call else ""
    return (
        f"<task-notification>\n<task-id>{agent}</task-id>\n{tool_use}<status>{status}</status>\n"
        "<result>PRIVATE ANSWER</result>\n</task-notification>"
    )
