import {
  Background,
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeChangeset,
  type NodeProps,
  Position,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Glyph } from "../Glyph";
import { isLoose } from "./draft";
import type { Link, Piece, Point } from "./graph";
import { DRAGGED } from "./Palette";

const WIDTH = 220;
const HEIGHT = 56;
const FIT = { maxZoom: 1, padding: "36px" } as const;
const ARROW = { type: MarkerType.ArrowClosed, width: 16, height: 16, color: "#8b90a0" };

type Shown = Node<{ piece: Piece; problems: string[]; isActive: boolean }>;

export const linkId = (index: number) => `link/${index}`;

type Props = {
  pieces: Piece[];
  links: Link[];
  problems: Record<string, string[]>;
  selected?: string;
  active?: string;
  /** The view fits the whole team again whenever this changes. */
  framing: number;
  onSelect: (id?: string) => void;
  onMove: (id: string, to: Point) => void;
  onDrop: (yaml: string, at: Point) => void;
  onConnect: (source: string, target: string) => void;
};

export function Canvas(props: Props) {
  const { pieces, links, problems, selected, active, framing, onSelect } = props;
  const flow = useReactFlow();
  const [held, setHeld] = useState<{ id: string; at: Point }>();
  const nodes = useMemo(
    () =>
      pieces.map(
        (piece): Shown => ({
          id: piece.id,
          type: "piece",
          position: held?.id === piece.id ? held.at : piece.at,
          measured: { width: WIDTH, height: HEIGHT },
          selected: piece.id === selected,
          ariaLabel: piece.title,
          data: { piece, problems: problems[piece.id] ?? [], isActive: piece.id === active },
        }),
      ),
    [pieces, problems, selected, active, held],
  );
  const edges = useMemo(() => edgesOf(links, pieces, selected), [links, pieces, selected]);
  useEffect(() => void flow.fitView(FIT), [framing]);

  const hear = (changes: NodeChangeset<Shown>) => {
    for (const change of changes) {
      if (change.type === "select" && change.selected) onSelect(change.id);
      if (change.type !== "position" || !change.position) continue;
      setHeld(change.dragging ? { id: change.id, at: change.position } : undefined);
      if (!change.dragging) props.onMove(change.id, change.position);
    }
  };
  const drop = (event: DragEvent) => {
    const yaml = event.dataTransfer?.getData(DRAGGED);
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    event.preventDefault();
    if (yaml) props.onDrop(yaml, { x: Math.round(x - WIDTH / 2), y: Math.round(y - HEIGHT / 2) });
  };
  return (
    <section
      class="canvas"
      aria-label="Canvas"
      onDragOver={(event) => event.preventDefault()}
      onDrop={drop}
    >
      <ReactFlow
        {...{ nodes, edges }}
        nodeTypes={NODE_TYPES}
        onNodesChange={hear}
        onEdgesChange={(changes) => {
          for (const change of changes.getByType("select")) change.selected && onSelect(change.id);
        }}
        onPaneClick={() => onSelect()}
        onConnect={({ source, target }) => props.onConnect(source, target)}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        connectionRadius={48}
        snapToGrid
        snapGrid={[8, 8]}
        minZoom={0.2}
      >
        <Background gap={16} />
        <Controls showInteractive={false} fitViewOptions={FIT} />
      </ReactFlow>
    </section>
  );
}

/** Rules run down the right and returns up the left, the longer ones further out. */
function edgesOf(links: Link[], pieces: Piece[], selected?: string): Edge[] {
  const titleOf = (id: string) => pieces.find((piece) => piece.id === id)?.title;
  return links.map(({ source, target, kind, label }, index) => {
    const [from, to] = {
      next: ["out", "in"],
      rule: ["right-out", "right-in"],
      return: ["left-out", "left-in"],
      spoke: ["right-out", "left-in"],
    }[kind];
    const earlier = links.slice(0, index).filter((link) => link.kind === kind).length;
    const isAside = kind === "rule" || kind === "return";
    return {
      ...{ id: linkId(index), source, target, label, sourceHandle: from, targetHandle: to },
      type: "smoothstep",
      className: kind,
      pathOptions: { borderRadius: 12, offset: isAside ? 40 + 44 * earlier : 12 },
      markerEnd: ARROW,
      markerStart: kind === "spoke" ? { ...ARROW, orient: "auto-start-reverse" } : undefined,
      selected: linkId(index) === selected,
      ariaLabel: `${titleOf(source)} to ${titleOf(target)}${label ? `, ${label}` : ""}`,
    };
  });
}

function PieceView({ data: { piece, problems, isActive } }: NodeProps<Shown>) {
  const { id, kind, glyph, title, caption } = piece;
  return (
    <div
      class="piece"
      data-glyph={glyph}
      data-loose={isLoose(id)}
      data-wrong={problems.length > 0}
      aria-current={isActive && "step"}
    >
      <span class="badge">
        <Glyph name={glyph} />
      </span>
      <strong>{title}</strong>
      <small>{isLoose(id) ? "Not connected yet" : caption}</small>
      {problems.length > 0 && <p class="flag">{problems.join(" ")}</p>}
      {kind !== "task" && <Handle id="in" type="target" position={Position.Top} />}
      {kind !== "output" && <Handle id="out" type="source" position={Position.Bottom} />}
      {[Position.Left, Position.Right].flatMap((side) =>
        (["source", "target"] as const).map((type) => (
          <Handle
            key={side + type}
            id={`${side}-${type === "source" ? "out" : "in"}`}
            {...{ type, position: side, isConnectable: false, className: "anchor" }}
          />
        )),
      )}
    </div>
  );
}

const NODE_TYPES = { piece: PieceView };
