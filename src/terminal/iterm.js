// Drives iTerm2 for ac-tools: one JSON request in, one JSON answer out.

/** @typedef {{verb: string, id?: string, ids?: string[], history?: number, file?: string, below?: boolean}} Request */
/** @typedef {{window: any, tab: any, session: any, id: string}} Place */

/**
 * Windows and tabs can close while they are being walked.
 * @template T @param {() => T} read @returns {T | null}
 */
function unlessGone(read) {
  try {
    return read();
  } catch (/** @type {any} */ error) {
    if (error.errorNumber === -1728 || error.errorNumber === -1719) return null;
    throw error;
  }
}

/** @param {any} app @returns {Place[]} */
function places(app) {
  return app.windows().flatMap((/** @type {any} */ window) =>
    (unlessGone(() => window.tabs()) || []).flatMap((/** @type {any} */ tab) =>
      (unlessGone(() => tab.sessions()) || []).flatMap((/** @type {any} */ session) => {
        const id = unlessGone(() => session.id());
        return id ? [{ window, tab, session, id }] : [];
      })));
}

/**
 * Panes of `tmux -CC` are reached through tmux, and text for its gateway would be read as menu keys.
 * @param {any} session @returns {boolean}
 */
function isOwn(session) {
  return unlessGone(() => !session.variable({ named: "tmuxRole" })) === true;
}

/** @param {any} app @returns {any} */
function front(app) {
  return app.windows().length ? unlessGone(() => app.currentWindow().currentTab().currentSession()) : null;
}

/** @param {any} session @param {string | null} currentId @returns {object} */
function describe(session, currentId) {
  const id = session.id();
  return {
    id,
    tty: session.tty() || "",
    name: session.name() || "",
    path: session.variable({ named: "path" }) || "",
    alternate: Number(session.variable({ named: "showingAlternateScreen" })) === 1,
    current: id === currentId,
  };
}

/**
 * `contents` is all the scrollback, so it is cut here and not after crossing over.
 * @param {any} session @param {number} history @returns {object}
 */
function capture(session, history) {
  const lines = session.contents().replace(/\n$/, "").split("\n");
  return { ...describe(session, null), contents: lines.slice(-(session.rows() + history)).join("\n") };
}

/** @param {Place} place */
function select(place) {
  place.window.select();
  place.tab.select();
  place.session.select();
}

/**
 * What is created takes the focus, so the focus is given back.
 * @param {any} app @param {Place[]} all @param {() => any} create @returns {object | null}
 */
function createBehind(app, all, create) {
  const before = front(app);
  const beforeId = before && before.id();
  const session = create();
  const place = all.find((candidate) => candidate.id === beforeId);
  const described = session ? describe(session, null) : null;
  if (place) select(place);
  return described;
}

/** @param {any} app @param {Request} request @returns {unknown} */
function answer(app, request) {
  // Any call but this one would launch iTerm2.
  const running = app.running();
  const all = running ? places(app) : [];
  /** @type {(id: string | undefined) => Place | undefined} */
  const find = (id) => all.find((place) => place.id === id && isOwn(place.session));
  const place = find(request.id);

  switch (request.verb) {
    case "list": {
      const current = running ? front(app) : null;
      const currentId = current && current.id();
      const own = all.filter(({ session }) => isOwn(session));
      return own.map(({ session }) => unlessGone(() => describe(session, currentId))).filter(Boolean);
    }
    case "capture":
      return (request.ids || []).map(find).map((found) =>
        found ? unlessGone(() => capture(found.session, request.history || 0)) : null);
    case "open":
      if (!running) return null;
      return createBehind(app, all, () => (all.length
        ? app.currentWindow().createTabWithDefaultProfile()
        : app.createWindowWithDefaultProfile().currentTab()).currentSession());
    case "split":
      if (!place) return null;
      return createBehind(app, all, () =>
        request.below ? place.session.splitHorizontallyWithSameProfile() : place.session.splitVerticallyWithSameProfile());
    case "write":
      if (place) place.session.write({ contentsOfFile: Path(request.file) });
      return Boolean(place);
    case "focus":
      if (place) {
        select(place);
        app.activate();
      }
      return Boolean(place);
    case "close":
      if (place) place.session.close();
      return Boolean(place) && !places(app).some(({ id }) => id === request.id);
    default:
      throw new Error("unknown verb");
  }
}

/** @param {string[]} argv @returns {string} */
function run(argv) {
  const json = JSON.stringify(answer(Application("com.googlecode.iterm2"), JSON.parse(argv[0])));
  // ASCII is the same in every locale.
  return json.replace(/[\u0080-\uffff]/g, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}
