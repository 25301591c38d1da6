import { Icon } from "./Icon";

const SUGGESTIONS = [
  "Print the sum of the primes below 100",
  "Plot a sine wave from 0 to 10",
  "Print the first 15 Fibonacci numbers",
];

export function Welcome({ onPick }: { onPick: (task: string) => void }) {
  return (
    <div class="welcome">
      <h2>What should the team work on?</h2>
      <p>Describe a task. The team writes the code and asks before running it in a sandbox.</p>
      {SUGGESTIONS.map((task) => (
        <button key={task} type="button" onClick={() => onPick(task)}>
          {task}
          <Icon name="send" />
        </button>
      ))}
    </div>
  );
}
