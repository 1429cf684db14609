import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import { Config, CONFIG_FILE } from '../generators/config/config.js';
import { FLEET_FILE, FleetConfig } from '../generators/config/fleet-config.js';
import { printJson } from '../plugin/yaml/print.js';

for (const [title, schema] of Object.entries({ [CONFIG_FILE]: Config, [FLEET_FILE]: FleetConfig })) {
  // Draft 7 is the newest that editors' YAML support reads in full.
  const json = printJson({ title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) });
  writeFileSync(`${process.argv[2] ?? '.'}/${title.replace(/yaml$/, 'schema.json')}`, json);
}
