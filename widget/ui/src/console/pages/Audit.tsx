import type { Event } from "../../conversation/events";
import { reveal } from "../../text/invisible";
import { useResource, withQuery } from "../api";
import type { Summary } from "../conversation";
import { exactly } from "../format";
import { Empty, Filter, Page, Pager, Pill, Table } from "../parts";
import { link, type Route } from "../route";

const REFRESH_MS = 10_000;

type AuditEntry = {
  conversation: Summary;
  request: Event<"approval_requested" | "input_requested">;
  answer: Event<"approval_settled" | "input_given"> & { person_id: string | null };
};

export function Audit({ query: { person, cursor } }: Pick<Route, "query">) {
  const { data, failure } = useResource<{ decisions: AuditEntry[]; next: string | null }>(
    withQuery("decisions", { person, cursor }),
    REFRESH_MS,
  );
  return (
    <Page
      title="Audit"
      about="Who approved, denied or signed off what. The digest names exactly what could run."
      tools={<Filter name="person" label="Decided by" value={person} />}
      failure={failure}
    >
      {data?.decisions.length ? (
        <Table columns={["When", "Who", "Decision", "What", "Digest", "Conversation"]}>
          {data.decisions.map((each) => (
            <Row key={`${each.conversation.id}/${each.answer.seq}`} {...each} />
          ))}
        </Table>
      ) : (
        data && <Empty title="No decisions">Each is listed while its conversation is kept.</Empty>
      )}
      <Pager cursor={cursor} next={data?.next} />
    </Page>
  );
}

function Row({ conversation, request, answer }: AuditEntry) {
  const card = request.type === "approval_requested" ? request : undefined;
  const settled = answer.type === "approval_settled" ? answer : undefined;
  const isDenied = settled?.decision === "deny";
  const remarks = [
    card?.replaces && "edited first",
    settled?.rest_of_run && "and all later steps",
    card?.sandbox?.hosts.length && `with ${card.sandbox.hosts.join(", ")}`,
    settled?.reason,
  ];
  return (
    <tr>
      <td class="muted">{exactly(answer.at)}</td>
      <td>
        <bdi>{answer.by}</bdi> <small>{answer.person_id ?? "policy"}</small>
      </td>
      <td>
        <Pill of={isDenied ? "failed" : answer.person_id ? "verified" : "stopped"}>
          {isDenied ? "Denied" : !card ? "Signed off" : answer.person_id ? "Approved" : "Waived"}
        </Pill>
      </td>
      <td class="wraps">
        {card ? (
          <code>{reveal(card.tool_call?.name ?? card.proposal?.command.join(" ") ?? "")}</code>
        ) : (
          "The result"
        )}{" "}
        <small>{remarks.filter(Boolean).join(" · ")}</small>
      </td>
      <td title={card?.digest}>
        {card && <code>{card.digest.replace(/^\w+:/, "").slice(0, 12)}</code>}
      </td>
      <td class="wide">
        <a href={link("conversation", { id: conversation.id, run: answer.run })} dir="auto">
          {conversation.title}
        </a>
      </td>
    </tr>
  );
}
