import { connect } from '../cluster/client.js';
import { watchLabels } from '../nodes/label-watch.js';
import { labelNodes } from '../nodes/label.js';
import { TERMINAL } from '../nodes/output.js';
import { shutdownSignal } from '../system/shutdown.js';

export interface LabelFlags {
  readonly context?: string;
  readonly write?: boolean;
  readonly watch?: boolean;
}

export async function label({ context, write = false, watch }: LabelFlags): Promise<void> {
  const cluster = await connect({ context });
  if (watch) await watchLabels(cluster, { write, signal: shutdownSignal() }, TERMINAL);
  else if (!(await labelNodes(cluster, { write }, TERMINAL))) process.exitCode = 1;
}
