import { once } from 'node:events';
import express from 'express';

export const TOKEN = 'test-token';

/** A stand-in, on loopback, for GitHub's issue comments and GitLab's merge request notes, on request 7. */
export async function startCommentsApi(forge: 'github' | 'gitlab', { isApp = forge === 'github' } = {}) {
  const isGithub = forge === 'github';
  const list = isGithub ? '/repos/org/repo/issues/7/comments' : '/projects/42/merge_requests/7/notes';
  const author = isGithub ? 'user' : 'author';
  const comments: any[] = [];
  const add = (body, by) => comments.push({ id: comments.length + 1, body, [author]: by });
  const api = {
    comments,
    readOnly: false,
    /** The statuses with which the next requests are turned away. */ limits: [] as number[],
    losesNextPost: false,
    addByUser: (body) => add(body, { id: 2, type: 'User' }),
  };

  const app = express().use(express.json());
  app.use((request, response, next) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) response.status(401).json({});
    else if (api.limits.length > 0)
      response.status(api.limits.shift()!).set('retry-after', '0').json({ message: 'Slow down' });
    else if (api.readOnly && request.method !== 'GET') response.status(403).json({});
    else next();
  });
  // A workflow's token belongs to a GitHub App, which may not ask who it is.
  app.get('/user', (_request, response) => response.status(isApp ? 403 : 200).json({ id: 1 }));
  app.get(list, ({ query }, response) => {
    const [size, page] = [Number(query.per_page), Number(query.page)];
    response.json(comments.slice((page - 1) * size, page * size));
  });
  app.post(list, ({ body }, response) => {
    const id = add(body.body, { id: 1, type: isApp ? 'Bot' : 'User' });
    response.status(api.losesNextPost ? 502 : 201).json({ id });
    api.losesNextPost = false;
  });
  const edit = ({ params, body }, response) => response.json(Object.assign(comments[params.id - 1], body));
  if (isGithub) app.patch('/repos/org/repo/issues/comments/:id', edit);
  else app.put(`${list}/:id`, edit);

  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return Object.assign(api, { url: `http://127.0.0.1:${(server.address() as any).port}`, stop: () => server.close() });
}
