// Written by `ledger hooks install`, which replaces this file. `ledger hooks uninstall opencode` removes it.
import { execFile, spawnSync } from "node:child_process"

const COMMANDS = {}

const ANSWER = /^<task id="([^"]+)" state="completed">/

export const Ledger = async ({ directory }) => {
  const payload = (event, session, fields) =>
    JSON.stringify({ hook_event_name: event, session_id: session, transcript_path: session, cwd: directory, ...fields })

  // What to append to a text: the note if it holds a late answer. A failure must not stop the agent.
  const noteOn = (text, event, session) =>
    new Promise((resolve) => {
      const child = ANSWER.exec(text)?.[1]
      if (!child) return resolve("")
      execFile("/bin/sh", ["-c", COMMANDS[event]], (_, printed) => resolve(printed))
        .stdin.on("error", () => {})
        .end(payload(event, session, { child }))
    })
      .then((printed) => JSON.parse(printed).append)
      .catch(() => "")

  return {
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      if (tool === "task" && result) result.output += await noteOn(result.output, "tool.execute.after", sessionID)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      for (const part of parts) if (part.synthetic) part.text += await noteOn(part.text, "chat.message", sessionID)
    },
    // opencode does not wait for this one, and may exit right after. The command goes on in the background.
    event: async ({ event: { type, properties } }) => {
      const { info, sessionID = info?.id } = properties ?? {}
      if (type === "session.idle" || (type === "session.created" && info.parentID)) {
        const input = payload(type, sessionID, { agent: info?.agent })
        spawnSync("/bin/sh", ["-c", COMMANDS[type]], { input, stdio: ["pipe", "ignore", "ignore"] })
      }
    },
  }
}
