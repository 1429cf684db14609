import * as z from 'zod';
import { Config, CONFIG_FILE } from '../generators/config/config.js';
import { print } from '../plugin/system/terminal.js';
import { printJson } from '../plugin/yaml/print.js';

// Draft 7 is the newest that editors' YAML support reads in full.
print(printJson({ title: CONFIG_FILE, ...z.toJSONSchema(Config, { io: 'input', target: 'draft-7' }) }));
