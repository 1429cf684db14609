import { tempFolder } from '../../support/cli.js';

/** The mocker answers with random tokens below 2,000, and each must decode to a word. */
const WORDS = ['<unk>', '<eos>', 'user', 'assistant', 'hello', ...Array.from({ length: 2100 }, (_, at) => `w${at}`)];

const FILES = {
  'config.json': {
    model_type: 'llama',
    architectures: ['LlamaForCausalLM'],
    max_position_embeddings: 2048,
    vocab_size: WORDS.length,
    bos_token_id: 1,
    eos_token_id: 1,
    num_hidden_layers: 2,
    num_attention_heads: 2,
    hidden_size: 64,
  },
  'tokenizer.json': {
    version: '1.0',
    added_tokens: [],
    pre_tokenizer: { type: 'Whitespace' },
    model: { type: 'WordLevel', vocab: Object.fromEntries(WORDS.map((word, id) => [word, id])), unk_token: '<unk>' },
  },
  'tokenizer_config.json': {
    eos_token: '<eos>',
    chat_template: '{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}assistant',
  },
};

/** A model with a tokenizer and no weights, which is all that a frontend and a mocker read. */
export const MODEL_FOLDER = tempFolder(
  Object.fromEntries(Object.entries(FILES).map(([name, content]) => [name, JSON.stringify(content)])),
);
