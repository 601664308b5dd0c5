import { createServer } from 'node:http';

/** Serves `answer(request, body, response)` on a free loopback port. */
export async function listen(answer, host = '127.0.0.1') {
  const server = createServer(async (request, response) => {
    try {
      await answer(request, Buffer.concat(await request.toArray()), response);
    } catch (error) {
      if (!response.headersSent) response.writeHead(400);
      response.end(JSON.stringify({ error: { message: `scripted server: ${error.message}` } }));
    }
  });
  // With this status Codex drops from websockets to plain HTTP at once.
  server.on('upgrade', (_, socket) => socket.on('error', () => {}).end('HTTP/1.1 426 No\r\ncontent-length: 0\r\n\r\n'));
  await new Promise((resolve) => server.listen(0, host, resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://${host}:${server.address().port}`, close };
}

export const sendJson = (response, status, value, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));

export function eventStream(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  return (type, data) =>
    new Promise((resolve) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`, resolve));
}

/** A queue of replies, one per request. A reply may be a function of the request; `fallback` follows the last. */
export function scripted(fallback) {
  const model = {
    queue: [],
    requests: [],
    fallback,
    script(...replies) {
      model.queue = replies;
    },
    async replyTo(request) {
      model.requests.push(request);
      const reply = model.queue.shift() ?? model.fallback;
      return typeof reply === 'function' ? reply(request) : reply;
    },
    /** Everything that the CLI has sent. */
    heard: () => model.requests.map((request) => request.raw).join('\n'),
  };
  return model;
}
