import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import "../cards/cards";
import { useAttempt } from "../conversation/actions";
import { onDemand } from "../conversation/onDemand";
import { addStyles, sheet } from "../styles/sheet";
import {
  adopt,
  get,
  LIVE_MS,
  may,
  type Right,
  remove,
  type Session,
  SIGNED_OUT,
  SignedOut,
  useResource,
} from "./api";
import { capitalised } from "./format";
import { Glyph, type GlyphName } from "./Glyph";
import { Audit } from "./pages/Audit";
import { Conversation } from "./pages/Conversation";
import { Conversations } from "./pages/Conversations";
import type { OpenHandoffs } from "./pages/Handoffs";
import { Inbox } from "./pages/Inbox";
import { Keys } from "./pages/Keys";
import { Notes } from "./pages/Notes";
import { People } from "./pages/People";
import { Ratings } from "./pages/Ratings";
import { Recipes } from "./pages/Recipes";
import { Schedules } from "./pages/Schedules";
import { SignIn } from "./pages/SignIn";
import { Teams } from "./pages/Teams";
import { Usage } from "./pages/Usage";
import { Dialog, IsSignedIn, Page } from "./parts";
import { link, type Route, useRoute } from "./route";
import styles from "./styles/index.css";

const SECTIONS: [page: GlyphName, label: string, needs: Right][] = [
  ["conversations", "Conversations", "read"],
  ["inbox", "Inbox", "read"],
  ["teams", "Teams", "build"],
  ["notes", "Notes", "build"],
  ["usage", "Usage", "read"],
  ["ratings", "Ratings", "build"],
  ["audit", "Audit", "read"],
  ["schedules", "Schedules", "schedule"],
  ["recipes", "Recipes", "read"],
  ["people", "People", "admin"],
  ["keys", "API keys", "admin"],
];

const useEditor = onDemand(() => import("./editor/Editor"));

function Console() {
  const [session, setSession] = useState<Session | null>();
  // When a session ends by itself, the page stays as it is behind the form, with unsaved work.
  const [hasBegun, setBegun] = useState(false);
  const begin = (session: Session) => {
    setSession(adopt(session));
    setBegun(true);
  };
  useEffect(() => {
    addEventListener(SIGNED_OUT, () => setSession(null));
    get<Session>("session").then(begin, () => setSession(null));
  }, []);
  return (
    <div class="widget console">
      {session === null && <SignIn onSignedIn={begin} keepsPage={hasBegun} />}
      <IsSignedIn.Provider value={!!session}>
        {hasBegun && <Frame session={session} />}
      </IsSignedIn.Provider>
    </div>
  );
}

function Frame({ session }: { session?: Session | null }) {
  const route = useRoute();
  const { data } = useResource<{ conversations: unknown[]; next: string | null }>(
    "search?status=waiting&limit=20",
    session ? LIVE_MS : undefined,
  );
  const visitors = useResource<OpenHandoffs>("handoffs", session ? LIVE_MS : undefined).data;
  const unanswered = visitors?.handoffs.filter((each) => !each.is_answered) ?? [];
  const waiting = (data?.conversations.length ?? 0) + unanswered.length;
  return (
    <div class="frame" hidden={!session}>
      <nav aria-label="Console">
        <strong class="wordmark">
          <img src="/console/icon.svg" alt="" /> Threadcrew
        </strong>
        {SECTIONS.filter(([, , needs]) => may(needs)).map(([page, label]) => (
          <a key={page} href={link(page)} aria-current={page.startsWith(route.page) && "page"}>
            <Glyph name={page} />
            <span>{label}</span>
            {page === "inbox" && !!waiting && <b>{data?.next ? `${waiting}+` : waiting}</b>}
          </a>
        ))}
        <p class="me" title={session?.id}>
          <bdi>{session?.name}</bdi> <small>{capitalised(session?.role ?? "")}</small>
        </p>
        <SignOut />
      </nav>
      <View {...route} />
    </div>
  );
}

function SignOut() {
  const { failure, run, forget } = useAttempt();
  const leave = () =>
    remove("session").then(
      () => location.reload(),
      (failure) => (failure instanceof SignedOut ? location.reload() : Promise.reject(failure)),
    );
  return (
    <>
      <button type="button" onClick={() => run(leave)}>
        <Glyph name="leave" />
        <span>Sign out</span>
      </button>
      {failure && (
        <Dialog
          title="You are still signed in"
          submit="Try again"
          onSubmit={leave}
          onClose={forget}
        >
          <p>{failure.message}</p>
        </Dialog>
      )}
    </>
  );
}

function View({ page, query }: Route) {
  const [, label, needs] = SECTIONS.find(([section]) => section.startsWith(page)) ?? [];
  if (label && needs && !may(needs)) {
    return <Page title={label} about="Your role does not open this page. Ask an admin." />;
  }
  switch (page) {
    case "conversations":
      return <Conversations query={query} />;
    case "conversation":
      return <Conversation key={query.id} query={query} />;
    case "inbox":
      return <Inbox key={query.cursor} query={query} />;
    case "teams":
      return <Teams />;
    case "team":
      return <EditorOnDemand name={query.name} trial={query.trial} />;
    case "notes":
      return <Notes query={query} />;
    case "usage":
      return <Usage query={query} />;
    case "ratings":
      return <Ratings query={query} />;
    case "audit":
      return <Audit query={query} />;
    case "schedules":
      return <Schedules />;
    case "recipes":
      return <Recipes />;
    case "people":
      return <People />;
    case "keys":
      return <Keys />;
    default:
      return <Page title="There is no such page" about="Choose one from the menu." />;
  }
}

/** The canvas is most of the console's code, so it is fetched when it is first opened. */
function EditorOnDemand(props: { name?: string; trial?: string }) {
  const editor = useEditor();
  const failure = { message: "The editor could not be loaded. Reload the page." };
  if (editor === null) return <Page title="Team" failure={failure} />;
  return editor ? <editor.Editor {...props} /> : null;
}

addStyles(styles);
document.adoptedStyleSheets = [sheet];
render(<Console />, document.body);
