// Hands Pi's events to ac-hook.
// Written by `ac-ctl hooks install`; `ac-ctl hooks uninstall` removes it.
import { spawn } from "node:child_process"

/** @type {string[]} */
const HOOK = ["ac-hook", "pi"]

/** @typedef {{cwd: string, mode: string, sessionManager: {getSessionId: () => string}}} Context */
/** @typedef {{role: string, content: {type: string, text?: string}[], stopReason?: string, errorMessage?: string}} Message */

/**
 * Resolves once the hook has ended. If it is missing or fails, Pi goes on as before.
 * @param {object} event @param {Context} context @returns {Promise<void>}
 */
function tell(event, { cwd, mode, sessionManager }) {
  return new Promise((resolve) => {
    const child = spawn(HOOK[0], HOOK.slice(1), { stdio: ["pipe", "ignore", "ignore"] })
    child.on("error", () => resolve())
    child.on("close", () => resolve())
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ ...event, cwd, mode, session_id: sessionManager.getSessionId() }))
  })
}

/** @param {{on: (type: string, handler: (event: any, context: Context) => unknown) => void}} pi */
export default function (pi) {
  /** A run can be retried, so its end is reported only once Pi has settled. @type {Message | undefined} */
  let last
  pi.on("session_start", ({ type }, context) => tell({ type }, context))
  pi.on("session_shutdown", ({ type, reason }, context) => tell({ type, reason }, context))
  pi.on("before_agent_start", ({ type, prompt }, context) => tell({ type, text: prompt }, context))
  pi.on("agent_end", (/** @type {{messages: Message[]}} */ { messages }) => {
    last = messages.filter((message) => message.role === "assistant").pop()
  })
  pi.on("agent_settled", ({ type, aborted }, context) => {
    const text = (last?.content ?? []).filter((part) => part.type === "text").map((part) => part.text).join("\n")
    return tell({ type, text, stopReason: aborted ? "aborted" : last?.stopReason, error: last?.errorMessage }, context)
  })
}
