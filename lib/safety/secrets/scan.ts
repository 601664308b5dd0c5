import { homedir } from 'node:os';
import path from 'node:path';
import { attempt, UserError } from '#base/errors';
import { entriesOf, isFile, STDIN } from '#base/files';
import { isUnderAny, isWithin, leavesFolder, realPath, relativeTo, repositoryRoot, upwardsFrom } from '#base/paths';
import { gitFoldersOf } from '#base/repository';
import { askGit, nulSeparated } from '#git/git';
import { consentsOf } from '#safety/consents';
import { holdsGitCredential } from './env.ts';
import { deniable, homeSecrets } from './home.ts';
import { isKeyStorePath, isSourceName, isSparringFile, isTemplate } from './names.ts';
import { type Sighting, type Walk, walkProject } from './walk.ts';

/** From this many hidden files, a folder is denied as one: each denied path slows every command that Codex runs. */
const MANY = 16;

export interface Match {
  /** Relative to the project. */
  path: string;
  /** Where the content lies, with links resolved. */
  real: string;
  isSource: boolean;
  /** Whether the sandbox is to deny it. Otherwise the user is asked. */
  hidden: boolean;
  isTracked?: boolean;
  /** The outermost git-ignored folder around it. */
  ignoredFolder: string | undefined;
}

export interface Scan {
  project: string;
  folders: Walk['folders'];
  matches: Match[];
}

/** Which of these files git tracks, and which of them, or of the folders above them, it ignores. */
function askRepository(repository: string, files: string[]) {
  const withFolders = new Set(files.flatMap((file) => [...upwardsFrom(relativeTo(repository, file))]));
  withFolders.delete('.');
  const ask = (args: string[], input?: string[]) =>
    nulSeparated(attempt(() => askGit(repository, args, input && { input })));
  const tracked = ask(['ls-files', '-z']).filter((name) => withFolders.has(name));
  // What git ignores decides only the fate of source code and of crowded folders, so most projects save this call.
  const isIgnoringRelevant = files.length >= MANY || files.some((file) => isSourceName(path.basename(file)));
  const asInput = [...withFolders].map((name) => `./${name}`);
  const ignored = isIgnoringRelevant ? ask(['check-ignore', '--no-index', '-z', '--stdin'], asInput) : [];
  const absolute = (name: string) => path.join(repository, name);
  return { tracked: tracked.map(absolute), ignored: ignored.map(absolute) };
}

/** Finds the files that are named like secrets, and decides for each between hiding it and asking. */
export function scanSecrets(project: string): Scan {
  const { folders, sightings } = walkProject(project);
  const locate = (sighting: Sighting) => {
    const file = path.join(project, sighting.path);
    return { ...sighting, file, real: sighting.isLink || !sighting.repository ? realPath(file) : file };
  };
  const found = sightings
    .filter((sighting) => !isSparringFile(project, sighting.path))
    .map(locate)
    .filter(({ file, real }) => real === file || (isFile(real) && !isTemplate(real)));

  const answers = [...new Set(found.map((each) => each.repository))].flatMap((repository) => {
    if (!repository) return [];
    const own = found.filter((each) => each.repository === repository);
    return askRepository(
      repository,
      own.flatMap(({ file, real }) => (isWithin(repository, real) ? [file, real] : [file])),
    );
  });
  const tracked = new Set(answers.flatMap((answer) => answer.tracked));
  const ignored = new Set(answers.flatMap((answer) => answer.ignored));
  const matches = found.map(({ path: relative, file, real }): Match => {
    const isSource = isSourceName(path.basename(file));
    const above = [...upwardsFrom(path.dirname(real))].filter((folder) => folder.length > project.length);
    const hidden = !tracked.has(real) && (!isSource || ignored.has(file));
    return {
      path: relative,
      real,
      isSource,
      hidden,
      isTracked: tracked.has(real),
      ignoredFolder: above.findLast((folder) => ignored.has(folder)),
    };
  });
  const inProject = matches.filter((match) => match.hidden || !leavesFolder(match.path));
  // A repository of dotfiles has the user's credentials inside it, whatever they are called.
  const inHome = isWithin(project, realPath(homedir())) ? deniable(homeSecrets(), project) : [];
  const all = [...inProject, ...inHome.map((file) => hiddenFile(project, file)), ...gitConfigMatches(project)];
  const { hide = [], read = [] } = consentsOf(project);
  const wanted = new Set(hide);
  return {
    project,
    folders,
    matches: all.map((match) => ({
      ...match,
      hidden: wanted.has(match.path) || (match.hidden && !read.includes(match.real)),
    })),
  };
}

function gitConfigMatches(project: string): Match[] {
  const root = repositoryRoot(project);
  if (!root) return [];
  const { common } = gitFoldersOf(root);
  const modules = entriesOf(path.join(common, 'modules')).map(({ name }) => path.join(common, 'modules', name));
  const configs = [common, ...modules].map((folder) => path.join(folder, 'config')).filter(holdsGitCredential);
  return configs.map((file) => ({ ...hiddenFile(project, file), hidden: false }));
}

/** A match for a file or folder that is to be hidden for another reason than its name. */
export const hiddenFile = (project: string, real: string): Match => ({
  path: relativeTo(project, real),
  real,
  isSource: false,
  hidden: true,
  ignoredFolder: undefined,
});

export const hiddenMatches = (scan: Scan) => scan.matches.filter((match) => match.hidden);

/** Tells, for a project-relative path, whether our own output must leave the file's content out. */
export function secrecyTest(scan: Scan): (relative: string) => boolean {
  const secret = scan.matches.filter((match) => match.hidden || !match.isSource);
  const paths = new Set(secret.flatMap((match) => [match.path, relativeTo(scan.project, match.real)]));
  return (relative) => isUnderAny(paths, relative) || isKeyStorePath(relative);
}

function groupBy(matches: Match[], keyOf: (match: Match) => string | undefined): Map<string, Match[]> {
  const groups = new Map<string, Match[]>();
  for (const match of matches) {
    const key = keyOf(match);
    if (key !== undefined) (groups.get(key) ?? groups.set(key, []).get(key))?.push(match);
  }
  return groups;
}

/** The real paths to deny: the hidden files, or a folder in place of many. They may be nested. */
export function pathsToDeny(scan: Scan): string[] {
  const hidden = hiddenMatches(scan);
  const paths = hidden.map((match) => match.real);
  for (const [folder, group] of groupBy(hidden, (match) => match.ignoredFolder)) {
    if (group.length < MANY) continue;
    const holdsAll = (candidate: string) => group.every((match) => match.real.startsWith(candidate + path.sep));
    paths.push([...upwardsFrom(group[0]?.real ?? folder)].find(holdsAll) ?? folder);
  }
  for (const [prefix, group] of groupBy(hidden, (match) => match.path.match(/^.*\//s)?.[0])) {
    if (group.length < MANY || group.length !== scan.folders.get(prefix)?.length) continue;
    const hasSubfolders = [...scan.folders.keys()].some((other) => other !== prefix && other.startsWith(prefix));
    if (!hasSubfolders) paths.push(path.resolve(scan.project, prefix));
  }
  return paths;
}

/** Refuses a file that was named as input and is a secret: its text would go to a model, or into a log. */
export function requireNoSecret(file: string | undefined, scan: Scan): void {
  if (file === undefined || file === STDIN) return;
  const { project } = scan;
  const real = realPath(file);
  // An agent's draft takes its name from its topic, which may well be "secrets".
  const isDraft = real === file && /(^|\/)(\.sparring|drafts)\/[^/]+\.(md|json)$/.test(relativeTo(project, file));
  const isNamedSo = [file, real].some((each) => isKeyStorePath(relativeTo(project, each)));
  const isFound =
    secrecyTest(scan)(relativeTo(project, real)) || isUnderAny(new Set(deniable(homeSecrets(), project)), real);
  if (!isDraft && (isNamedSo || isFound))
    throw new UserError(
      `${file} is a secret or hidden file, and is never attached or read as input. Quote what is needed, without the keys.`,
    );
}
