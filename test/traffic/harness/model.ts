import { tempFolder } from '../../support/cli.js';

const SPECIAL_WORDS = ['<unk>', '<eos>', 'user', 'assistant', 'hello'];

/** Writes a model with a tokenizer and no weights, which is all that a frontend and a mocker read. Gives its folder. */
export function writeModel(words: number) {
  const vocabulary = Array.from({ length: words }, (_, id) => `"${SPECIAL_WORDS[id] ?? `w${id}`}":${id}`);
  return tempFolder({
    'config.json': JSON.stringify({
      model_type: 'llama',
      architectures: ['LlamaForCausalLM'],
      max_position_embeddings: 2048,
      vocab_size: words,
      bos_token_id: 1,
      eos_token_id: 1,
      num_hidden_layers: 2,
      num_attention_heads: 2,
      hidden_size: 64,
    }),
    'tokenizer.json': `{
      "version": "1.0",
      "added_tokens": [],
      "pre_tokenizer": { "type": "Whitespace" },
      "model": { "type": "WordLevel", "unk_token": "<unk>", "vocab": { ${vocabulary.join()} } }
    }`,
    'tokenizer_config.json': JSON.stringify({
      eos_token: '<eos>',
      chat_template: '{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}assistant',
    }),
  });
}

/** The mocker answers with random tokens below 2,000, and each must decode to a word. */
export const SMALL_MODEL = writeModel(2100);
