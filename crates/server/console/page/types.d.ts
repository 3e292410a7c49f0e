// The parts of the API's answers that the console uses.

export interface Post {
  id: string;
  author: string;
  kind: string;
  text: string;
  data: unknown;
  created_at: string;
  edited_at: string | null;
  reactions: Record<string, number>;
  own_reactions: string[];
  comments: number;
  audience: { to: "public" | "friends" | "only"; except?: string[] };
  repost_of: Post | null;
  /** In the discover feed. */
  reason?: string;
}

export interface List<Item> {
  items: Item[];
  next: string | null;
}

export interface Page extends List<Post> {
  head: string;
  degraded?: boolean;
}

export interface Comment {
  id: string;
  author: string;
  text: string;
}

export interface User {
  name: string | null;
  followers: number;
  following: number;
  posts: number;
  tier: "push" | "pull";
}

export interface Explanation {
  post: string;
  in_feed: boolean;
  detail: string;
  delivery: { by: "push" | "pull"; detail: string } | null;
}

export interface Stats {
  users: number;
  follows: number;
  posts: number;
  followers: { from: number; to: number; users: number }[];
}

/** What the address bar says to show. */
export interface Place {
  user: string;
  view: "latest" | "ranked" | "discover";
  rank: string;
}
