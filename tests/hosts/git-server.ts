import { spawnSync } from 'node:child_process';
import { listen } from '../support/loopback.ts';

/** Serves the repositories in `folder` on loopback. Installers clone shallowly, which needs git's smart protocol. */
export function serveGit(folder) {
  return listen(({ url, method, headers }, body, response) => {
    const [pathname, query = ''] = url.split('?');
    const env = {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: pathname,
      QUERY_STRING: query,
      REQUEST_METHOD: method,
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: body, maxBuffer: 2 ** 28 });
    const end = stdout.indexOf('\r\n\r\n');
    const fields = stdout.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...others } = Object.fromEntries(fields.map((field) => field.split(': ')));
    response.writeHead(Number.parseInt(Status, 10), others).end(stdout.subarray(end + 4));
  });
}
