"""A made-up history of 1,000 tickets, and 100 questions that each have one of them as their answer.

A language model wrote all of it, so the questions are model-labelled. The 100 answers are written out in
`questions.tsv`. The other 900 tickets are put together from phrases of the same trade. Half of the questions are
`reworded`: they share no rare word with their answer. The 40 that are `aside` are for reporting, never for tuning.
"""

import csv
import random
from itertools import product
from pathlib import Path
from typing import NamedTuple

RARE = 20
"""A word is rare if no more tickets than this have its stem."""


class Story(NamedTuple):
    subject: str
    description: str
    note: str
    resolution: str


class Question(NamedTuple):
    text: str
    answer: Story
    is_reworded: bool
    is_aside: bool


THINGS = """invoice, credit note, customer account, supplier bill, sales order, purchase order, card payment,
bank statement, refund, delivery note, shipment, stock level, price list, product page, subscription, expense claim,
payroll run, employee record, tax return, reminder email, quote, contract, return request, shop checkout,
warehouse transfer, discount code, carrier booking, monthly report, user login,
support request""".replace("\n", " ").split(", ")
PEOPLE = "A customer", "The finance team", "A supplier", "The warehouse", "An employee", "A manager", "The shop's staff"
WHEN = "since Monday", "at month end", "after the last release", "now and then", "every night", "for large accounts"
TROUBLES = (
    (
        "{} page loads slowly",
        "it takes half a minute to open",
        "Every row makes its own query.",
        "Fetch them together.",
    ),
    ("{} is created twice", "there are duplicates", "A double click sends the form again.", "Disable the button."),
    ("{} shows the wrong total", "the sum differs from the lines", "Deleted lines are counted.", "Leave them out."),
    ("{} export is empty", "the file has only a header", "The date filter is inverted.", "Swap the bounds."),
    ("{} cannot be edited", "saving gives an error", "A required field is hidden.", "Show the field."),
    ("{} has the wrong date", "it is a day early", "The date is parsed as month first.", "Use ISO dates."),
    ("{} is missing from search", "it cannot be found by number", "The index is updated late.", "Update it on save."),
    ("{} email is not sent", "no message arrives", "The template has a syntax error.", "Mend the template."),
    ("{} import stops halfway", "only some rows arrive", "One bad row ends the job.", "Skip and report bad rows."),
    ("{} is stuck in pending", "the status never changes", "The job failed without a retry.", "Retry three times."),
    ("{} needs an approval step", "anyone can release one", "The limit was agreed with finance.", "Added an approval."),
    ("{} prints on two pages", "the footer moves over", "The margins are too large.", "Reduce the margins."),
    (
        "{} uses the old address",
        "the change was not picked up",
        "The address is copied early.",
        "Copy it when sending.",
    ),
    ("{} list is sorted wrongly", "the newest is last", "Numbers are sorted as text.", "Sort by time."),
    ("{} cannot be cancelled", "the button does nothing", "A permission check fails silently.", "Grant the role."),
    ("{} has the wrong currency", "it shows euros for pounds", "The default is used.", "Take it from the account."),
    ("{} attachment will not open", "the download is broken", "The content type is wrong.", "Set the type on upload."),
    ("{} sync with the ledger fails", "the books are out of date", "The access key had expired.", "Renew the key."),
    ("{} needs a comment field", "people keep notes on paper", "It should not be shown outside.", "Added the field."),
    ("{} history is incomplete", "some changes are not listed", "Bulk edits bypass the log.", "Log bulk edits too."),
    ("{} number has gaps", "the auditor asked why", "Drafts use up numbers.", "Number it when it is final."),
    ("{} is not translated", "German users see English", "The language is not passed on.", "Pass the language."),
    ("{} count on the dashboard is off", "it differs from the list", "Test data is included.", "Filter it out."),
    ("{} is visible to the wrong team", "another branch can see it", "The filter was lost.", "Restore the filter."),
    ("{} rejects long names", "the form refuses the company's name", "The limit is forty letters.", "Raise the limit."),
    ("{} API returns an error", "the partner gets status 500", "An empty value is not handled.", "Treat it as zero."),
    ("{} is archived too early", "it disappears after a week", "Days were taken for months.", "Correct the setting."),
    ("{} is charged the wrong fee", "the price is too high", "Last year's table is in use.", "Load the new table."),
    ("{} goes to the wrong person", "a colleague receives it", "The first contact is used.", "Use the main contact."),
    ("{} loses changes", "the work of one user is overwritten", "The last save wins.", "Check the version on save."),
)


def questions() -> list[Question]:
    with Path(__file__).with_name("questions.tsv").open(encoding="utf-8", newline="") as file:
        return [
            Question(
                row["question"], Story(*map(row.get, Story._fields)), row["kind"] == "reworded", row["use"] == "aside"
            )
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def history() -> list[Story]:
    chance = random.Random(1)  # noqa: S311
    stories = [each.answer for each in questions()]
    for thing, (subject, symptom, cause, fix) in product(THINGS, TROUBLES):
        told = f"{chance.choice(PEOPLE)} reports a problem with the {thing} {chance.choice(WHEN)}: {symptom}."
        stories.append(Story(subject.format(thing).capitalize(), told, cause, fix))
    chance.shuffle(stories)
    return stories
