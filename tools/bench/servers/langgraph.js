import { randomUUID } from 'node:crypto';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { serveRuns } from './serve.js';
import { callModel, callTool, TOOLS } from './work.js';

const State = Annotation.Root({
  goal: Annotation(),
  notes: Annotation({ reducer: (notes, more) => notes.concat(more), default: () => [] }),
  result: Annotation(),
});

const toolNode = (tool) => [
  tool,
  async ({ goal, notes }) => ({ notes: [(await callTool(tool, goal, notes)).text] }),
];

const checkpointer = PostgresSaver.fromConnString(process.env.DATABASE_URL);
await checkpointer.setup();

const graph = new StateGraph(State)
  .addSequence([
    ...TOOLS.map(toolNode),
    ['confirm', async ({ goal, notes }) => ({ result: await callModel(goal, notes) })],
  ])
  .addEdge(START, TOOLS[0])
  .addEdge('confirm', END)
  .compile({ checkpointer });

serveRuns((goal) =>
  graph.invoke({ goal }, { configurable: { thread_id: randomUUID() }, durability: 'sync' }),
);
