import { scenario } from './harness/scenario.js';
import { helmStory } from './helm-story.js';

describe('a graph from a Helm chart', () => {
  scenario('is installed, rolled by its values, held without its template, and retired', {}, helmStory);
});
