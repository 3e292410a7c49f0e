"""Follows, posts, pages and polls, with a client generated from the OpenAPI document."""

import os
from collections.abc import Iterator

from fanline_client import AuthenticatedClient
from fanline_client.api.feeds import home_feed
from fanline_client.api.posts import create_post
from fanline_client.api.relations import follow
from fanline_client.models import NewPost, Page, Problem
from fanline_client.types import UNSET, Unset

client = AuthenticatedClient(
    os.environ["FANLINE_URL"],
    token=os.environ["FANLINE_API_KEY"],
    raise_on_unexpected_status=True,
)


def check(answer: object) -> None:
    if isinstance(answer, Problem):
        raise SystemExit(f"{answer.code}: {answer.detail}")


def walk(reader: str, since: str | Unset = UNSET) -> Iterator[Page]:
    """Every page of a home feed, or of what has been posted since an earlier walk."""
    cursor: str | Unset | None = UNSET
    while cursor is not None:
        page = home_feed.sync(reader, client=client, limit=2, cursor=cursor, since=since)
        check(page)
        assert isinstance(page, Page)
        yield page
        cursor = page.next_


def main() -> None:
    check(follow.sync("pat", "quinn", client=client))
    for number in (1, 2, 3):
        # With an id of your own, sending a post twice makes only one.
        post = NewPost(id=f"quinn-{number}", author="quinn", text=f"Post {number}")
        check(create_post.sync(client=client, body=post))

    pages = list(walk("pat"))
    for page in pages:
        print("page:", ", ".join(post.text for post in page.items))

    check(create_post.sync(client=client, body=NewPost(author="quinn", text="News")))
    for page in walk("pat", since=pages[0].head):
        print("new:", ", ".join(post.text for post in page.items))


if __name__ == "__main__":
    main()
