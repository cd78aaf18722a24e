import { DBOS } from '@dbos-inc/dbos-sdk';
import { serveRuns } from './serve.js';
import { callModel, callTool, TOOLS } from './work.js';

async function refund(goal) {
  const notes = [];
  for (const tool of TOOLS) {
    const output = await DBOS.runStep(() => callTool(tool, goal, notes), { name: tool });
    notes.push(output.text);
  }
  return { result: await DBOS.runStep(() => callModel(goal, notes), { name: 'confirm' }) };
}

const workflow = DBOS.registerWorkflow(refund);

DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: process.env.DATABASE_URL,
  runAdminServer: false,
  logLevel: 'error',
});
await DBOS.launch();

serveRuns(workflow);
