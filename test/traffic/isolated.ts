import { spawnSync } from 'node:child_process';
import { installDynamo } from './harness/dynamo.js';
import { canIsolate, ISOLATION } from './harness/network.js';

// Runs a command where pods can be started. Where namespaces cannot be made, it runs it as it is, and the tests skip.

const isolates = canIsolate();
if (isolates) installDynamo();
const [program, ...args] = [...(isolates ? ISOLATION : []), ...process.argv.slice(2)];
const { status, error } = spawnSync(program!, args, { stdio: 'inherit' });
if (error) throw error;
process.exitCode = status ?? 1;
