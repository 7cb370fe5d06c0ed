// Hands OpenCode's events to ac-hook and posts its answers back.
// Written by `ac-ctl hooks install`; `ac-ctl hooks uninstall` removes it.
import { spawn } from "node:child_process"

/** @type {string[]} */
const HOOK = ["ac-hook", "opencode"]

/**
 * Resolves to what the hook printed. A missing or failing hook prints nothing, and OpenCode goes on as before.
 * @param {object} payload @returns {Promise<string>}
 */
function hook(payload) {
  return new Promise((resolve) => {
    const child = spawn(HOOK[0], HOOK.slice(1), { stdio: ["pipe", "pipe", "ignore"] })
    /** @type {Buffer[]} */
    const printed = []
    child.on("error", () => resolve(""))
    child.on("close", () => resolve(Buffer.concat(printed).toString()))
    child.stdout.on("data", (chunk) => printed.push(chunk))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

/** @param {{parts: {type: string, text?: string}[]} | undefined} message @returns {string} */
function textOf(message) {
  return (message?.parts ?? []).filter((part) => part.type === "text").map((part) => part.text).join("\n")
}

/** @param {{client: any, directory: string}} context */
export const AcTools = async ({ client, directory }) => {
  /** A subagent's session, and the one that started it. @type {Map<string, string>} */
  const parents = new Map()
  /** Sessions in a turn; `session.idle` can come twice. @type {Set<string>} */
  const working = new Set()
  /** What a request does not say of its call, for the latest calls. @type {Map<string, object>} */
  const calls = new Map()
  /** @type {Promise<unknown>} */
  let order = Promise.resolve()

  /** @param {string | undefined} session @param {object} event @returns {Promise<string>} */
  const tell = (session, event) => hook({ ...event, cwd: directory, session_id: parents.get(session ?? "") ?? session })
  /** @param {() => unknown} step */
  const inOrder = (step) => void (order = order.then(step).catch(() => {}))

  /** @param {string} session @param {object} event */
  const ask = async (session, event) => {
    const answer = await tell(session, event)
    if (answer.trim()) await client._client.post(JSON.parse(answer))
  }

  /** @param {string} id @param {object} event */
  const finish = async (id, event) => {
    const last = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.at(-1)
    await tell(id, { ...event, text: last?.info.role === "assistant" ? textOf(last) : "" })
  }

  inOrder(() => tell(undefined, { type: "plugin.loaded" }))
  return {
    "chat.message": async (/** @type {{sessionID: string}} */ { sessionID }, /** @type {any} */ message) => {
      if (!parents.has(sessionID)) inOrder(() => tell(sessionID, { type: "chat.message", text: textOf(message) }))
    },
    "tool.execute.before": async (
      /** @type {{tool: string, callID: string}} */ { tool, callID },
      /** @type {{args?: {workdir?: string}}} */ { args },
    ) => {
      calls.set(callID, { tool, workdir: args?.workdir })
      for (const old of [...calls.keys()].slice(0, -200)) calls.delete(old)
    },
    event: async (/** @type {{event: {type: string, properties: any}}} */ { event }) => {
      const { sessionID, info, status, tool } = event.properties ?? {}
      const call = calls.get(tool?.callID)
      const type = event.type
      if (type === "session.created" && info.parentID) parents.set(info.id, parents.get(info.parentID) ?? info.parentID)
      // A request waits, so it starts in order but holds nothing up.
      if (/^(permission|question)\.asked$/.test(type)) inOrder(() => void ask(sessionID, { ...event, call }).catch(() => {}))
      if (/^(permission|question)\.(replied|rejected)$/.test(type)) inOrder(() => tell(sessionID, event))
      if (parents.has(sessionID)) return
      if (type === "session.status" && status.type === "busy") working.add(sessionID)
      if (type === "session.status" && status.type === "retry") inOrder(() => tell(sessionID, event))
      if (type === "session.error" && working.delete(sessionID)) inOrder(() => tell(sessionID, event))
      if (type === "session.idle" && working.delete(sessionID)) inOrder(() => finish(sessionID, event))
    },
  }
}
