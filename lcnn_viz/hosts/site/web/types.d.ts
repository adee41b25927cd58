/** What pages.py tells site.js. */
export interface Site {
  /** By slug: the file's name, the title, and the slugs of its entry in the menu and of the next page. */
  pages: Record<string, { file: string; title: string; listedAs: string; next: string | null }>;
  /** The markup that the visit's page starts from. */
  markup: string;
  /** The worker's script, and the addresses of the parts that it needs. With no parts there is no Python. */
  worker: string;
  python: Record<string, string>;
  /** By slug: the address of the replies that were computed in advance. */
  replies: Record<string, string>;
}
