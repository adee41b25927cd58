/** The data that visit/view.py sends and receives. */
import type { Choice, Options, SceneData } from "../../player/web/types.d.ts";
import type { Glossary } from "./glossary.js";

export interface Control {
  kind: string;
  label: string;
  name: string;
  // deno-lint-ignore no-explicit-any
  value?: any;
  children?: Control[];
  options?: [value: string, label: string][];
  range?: [least: number, most: number];
  help?: string;
  placeholder?: string;
  disabled?: boolean;
  /** It holds an entry that was refused. */
  invalid?: boolean;
  pressed?: boolean;
  primary?: boolean;
  /** A switch shows its label. */
  titled?: boolean;
  tone?: string;
  /** A note's words are ours, so the glossary marks them. */
  terms?: boolean;
  wraps?: boolean;
  /** When this changes, the control is brought into view. */
  news?: string;
  /** A button sends a random seed, since the visit gives the same reply to the same request. */
  draws?: boolean;
  /** A file box takes several files at once. */
  several?: boolean;
  /** Both clicks of a double click count. */
  repeats?: boolean;
  /** An answer box's button's label. */
  submit?: string;
  /** What it acts on. Its events name that, and an answer box's draft stays until it changes. */
  subject?: string;
}

export type VisitEvent = { type: string; name?: string } & Record<string, unknown>;

export interface Memory {
  tab: object;
  browser: { origins?: Record<string, { file: string }> };
}

export interface View extends Memory {
  /** If set, the reply has nothing else: the request is to be sent again with this file. */
  needs?: string;
  /** How many of the request's events were acted on. */
  handled: number;
  page: string;
  query: string | null;
  /** What events name, so that the visit can drop those that come too late. */
  on: { page: string; subject: string };
  /** Null if there is none yet, or if the request named its digest. */
  scene: SceneData | null;
  digest: string | null;
  /** The heading's HTML, and each section's anchor and HTML. Null if the request named it. */
  text: [string, [string, string][]] | null;
  textName: string;
  /** A guide's words come with the text. */
  article?: Article;
  reading?: Reading;
  options: Options;
  /** Without those that the request's own `partNames` named. */
  parts: Record<string, Control[]>;
  partNames?: Record<string, string>;
  progress: [share: number, label: string] | null;
  /** Seconds before asking about that job again. */
  wait: number;
  /** The job waits its turn, so the page only asks for its place. */
  queued?: boolean;
  /** What follows the JSON, before any download. With no pages, it is the whole table. */
  tables: [digest: string, pages: number[] | null, bytes: number][];
  ticks: boolean;
  download: string | null;
}

/** Every string is HTML. A question with no choices takes a typed answer. */
export interface Article {
  opening: string;
  steps: { title: string; words: string; question: string | null; choices: string[] }[];
  following: [slug: string, title: string] | null;
}

/** Where the student is in a guide. Steps count from 0, and phrases, which are also beats, from 1. */
export interface Reading {
  /** The page of the step's scene. */
  lesson: string;
  step: number;
  beat: number;
  /** It is the last beat of the last step. */
  ends: boolean;
  /** The reader has changed the scene from what the words say. */
  strayed: boolean;
  lights: (Choice | null)[];
  verdicts: Record<number, { given: string | null; kind: string; message: string }>;
}

/** What a host provides. */
export interface Host {
  address: string;
  /** A network lies between, so controls travel once, and large tables page by page. */
  isRemote?: boolean;
  /** While this holds, a late reply is not taken for lost. */
  isStarting?(): boolean;
  post(message: Blob | string, signal: AbortSignal): Promise<Response>;
  /** The visit is now on this page, with this link. */
  arrive(page: string, query: string | null): void;
}

/** What a control can do. */
export interface Sender {
  glossary: Glossary;
  enter(name: string, value: unknown, replaces?: boolean): void;
  draft(name: string, value: string): void;
  upload(name: string, files: File[]): void;
  isWaiting(name: string): boolean;
  followsUpload: boolean;
}

/** Makes a control's element, and says how to bring it up to date. Its children go into `holder`. */
export type Widget = (
  first: Control,
  page: Sender,
) => { root: HTMLElement; holder?: HTMLElement; update?: (now: Control) => void };

/** Whom a connection tells. */
export interface Listener {
  show(view: View, download: Uint8Array<ArrayBuffer>, handled: VisitEvent[]): void;
  showStatus(text: string, tone: string): void;
}
