import { reveal } from "../../text/invisible";
import { API, may, useResource, withQuery } from "../api";
import { capitalised, exactly } from "../format";
import { Empty, Filter, Page, Pager, Pill, Table } from "../parts";
import { link, type Route } from "../route";

const REFRESH_MS = 10_000;
const TONES: Record<string, string> = {
  approved: "verified",
  "signed off": "verified",
  retried: "verified",
  denied: "failed",
  rejected: "failed",
  refused: "failed",
  "sent back": "waiting",
  changed: "working",
};

type Entry = Record<"position" | "at" | "by" | "verdict" | "what" | "detail", string> &
  Record<"digest" | "title", string> &
  Record<"person_id" | "conversation", string | null> & { run: number | null };

export function Audit({ query: { person, cursor } }: Pick<Route, "query">) {
  const { data, failure } = useResource<{ rows: Entry[]; next: string | null }>(
    withQuery("audit", { person, cursor }),
    REFRESH_MS,
  );
  const tools = (
    <>
      <Filter name="person" label="Person" value={person} />
      <a class="button" href={API + withQuery("audit.csv", { person })} download>
        Export CSV
      </a>
    </>
  );
  const about = may("admin")
    ? "Who decided, changed or was refused what."
    : "Who decided what, in the conversations that you can see.";
  return (
    <Page
      title="Audit"
      about={`${about} The digest names exactly what could run.`}
      {...{ tools, failure }}
    >
      {data?.rows.length ? (
        <Table columns={["When", "Who", "Did", "What", "Digest", "Conversation"]}>
          {data.rows.map((each) => (
            <Row key={each.position} {...each} />
          ))}
        </Table>
      ) : (
        data && (
          <Empty title="Nothing is listed">A decision stays while its conversation does.</Empty>
        )
      )}
      <Pager cursor={cursor} next={data?.next} />
    </Page>
  );
}

function Row({ at, by, person_id, verdict, what, detail, digest, title, ...where }: Entry) {
  return (
    <tr>
      <td class="muted when">{exactly(at)}</td>
      <td class="stacked who">
        <bdi>{by}</bdi> <small>{person_id ?? "policy"}</small>
      </td>
      <td>
        <Pill of={TONES[verdict] ?? "stopped"}>{capitalised(verdict)}</Pill>
      </td>
      <td class="stacked what">
        {digest ? <code>{reveal(what)}</code> : reveal(what)} <small>{reveal(detail)}</small>
      </td>
      <td title={digest}>{digest && <code>{digest.replace(/^\w+:/, "").slice(0, 12)}</code>}</td>
      <td class="wide where" title={title}>
        {title && (
          <a href={link("conversation", { id: where.conversation, run: where.run })} dir="auto">
            {title}
          </a>
        )}
      </td>
    </tr>
  );
}
