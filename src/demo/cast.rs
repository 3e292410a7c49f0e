//! Who lives in the demo's town, and what they say. In a line, `{a|b}` is one of `a` and `b`.

pub struct Character {
    pub handle: &'static str,
    pub name: &'static str,
    /// Posts in proportion to this.
    pub pace: u32,
    /// The share of the crowd that follows them.
    pub fame: f64,
    pub topics: &'static [&'static str],
    pub lines: &'static [&'static str],
}

pub struct Group {
    pub id: &'static str,
    pub name: &'static str,
    pub is_public: bool,
    /// The first is the owner.
    pub members: &'static [&'static str],
    pub topics: &'static [&'static str],
    pub lines: &'static [&'static str],
}

/// Whose feed the demo shows.
pub const READER: &str = "otter";
pub const CELEBRITY: &str = "comet_diva";
/// The one character whom the reader does not follow yet.
pub const STRANGER: &str = "deep_squid";
/// A private account, which the circle follows.
pub const HERMIT: &str = "hermit_crab";
/// The reader follows this topic.
pub const TOPIC: &str = "gardening";
/// They all follow each other.
pub const CIRCLE: [&str; 4] = [READER, "moon_baker", "captain_teapot", "slow_snail"];

pub const CAST: &[Character] = &[
    Character {
        handle: READER,
        name: "Otter",
        pace: 3,
        fame: 0.08,
        topics: &["river"],
        lines: &[
            "Found a new favourite rock. It is {flat|round|speckled|slightly warm} and I will not be sharing.",
            "Floated past {the bakery|the lighthouse|the old mill} on my back. Recommended.",
            "Today's plan: {swim|nap|clams}, then {a longer swim|a second nap|more clams}.",
            "The river is {cold|fast|very green|full of leaves} this {morning|afternoon}. Going in anyway.",
        ],
    },
    Character {
        handle: CELEBRITY,
        name: "Comet Diva",
        pace: 7,
        fame: 0.96,
        topics: &["music"],
        lines: &[
            "New single out {tonight|on Friday|at dawn}: \"{Perihelion|Long Tail|Ice and Dust|Near Miss}\".",
            "{Saturn|Neptune|Mars|The asteroid belt}, you were a wonderful crowd. See you in 76 years.",
            "Rehearsal ran {two|three|five} hours over. The tail alone needs its own dressing room.",
            "Adding a second night at {Jupiter|Venus|the Moon}. Tickets go on sale at {noon|moonrise}.",
            "No, I am not a {meteor|shooting star|weather balloon}. Please stop making wishes.",
        ],
    },
    Character {
        handle: "weather_frog",
        name: "Weather Frog",
        pace: 10,
        fame: 0.38,
        topics: &["weather"],
        lines: &[
            "{Drizzle|Fog|Light hail|A warm mist} by {noon|teatime|dusk}. Lovely conditions for a frog.",
            "Wind from the {north|west|marsh}, {gentle|brisk|frankly rude}. Hold on to your lily pads.",
            "The pond is at {9|11|14|17} °C and {rising|falling|undecided}.",
            "Correction: that was not thunder. That was {my cousin|the ferry|the heron, sneezing}.",
            "Rainbow over {the orchard|the harbour|the library} for the next {four|six|ten} minutes.",
        ],
    },
    Character {
        handle: "moon_baker",
        name: "Moon Baker",
        pace: 6,
        fame: 0.24,
        topics: &["baking"],
        lines: &[
            "{Cardamom buns|Rye loaves|Crescents|Plum tarts} are out of the oven. {Twelve|Twenty|Nine} left.",
            "Low gravity does wonders for {sourdough|a soufflé|brioche}. It is on the ceiling again.",
            "Tried {fennel|black pepper|smoked salt} in the {shortbread|scones}. Opinions are divided.",
            "Up since {three|four}. The starter is bubbling and the whole crater smells of toast.",
        ],
    },
    Character {
        handle: "captain_teapot",
        name: "Captain Teapot",
        pace: 5,
        fame: 0.15,
        topics: &["tea", "sea"],
        lines: &[
            "Ship's log, day {12|40|63|88}: calm sea, {low on biscuits|crew restless|kettle holding}.",
            "Sighted {an island|a whale|a rival saucer} to starboard. Offered it {oolong|a scone}.",
            "Storm in a teacup {last night|at dawn}. We lost {a spoon|the sugar|two napkins} overboard.",
            "{Three|Four|Five} minutes is the right time to steep, and I will hear no mutiny about it.",
        ],
    },
    Character {
        handle: "night_owl",
        name: "Night Owl",
        pace: 6,
        fame: 0.19,
        topics: &["code"],
        lines: &[
            "Fixed the bug at {2|3|4} a.m. It was {a comma|the cache|a time zone|me}.",
            "Deleted {200|450|900} lines and everything still works. Best night of the year.",
            "Hoo wrote this code? Checked the history. It was me, last {spring|Tuesday|winter}.",
            "The tests pass on my branch. It is a very sturdy {oak|beech|elm} branch.",
        ],
    },
    Character {
        handle: "library_moth",
        name: "Library Moth",
        pace: 4,
        fame: 0.11,
        topics: &["books"],
        lines: &[
            "Just finished {an atlas|a thick biography|a book of sonnets}. {Dry|Rich|Chewy}, but filling.",
            "Book club meets {on Thursday|tonight|on Sunday} by the big lamp. The lovely, lovely lamp.",
            "Returned today: one {cookbook|almanac|sea chart}, {eleven|forty|ninety} years overdue.",
        ],
    },
    Character {
        handle: "garden_robot",
        name: "Garden Robot",
        pace: 5,
        fame: 0.13,
        topics: &["gardening"],
        lines: &[
            "Watered {214|96|305} seedlings. Said something encouraging to each.",
            "The first {tomato|pea pod|sunflower} of the season has appeared. Recalibrating joy.",
            "Cannot tell whether this is a weed or {a carrot|parsley|a small tree}. It may stay.",
            "A {bee|wren|ladybird} is asleep on my arm, so all work is suspended.",
        ],
    },
    Character {
        handle: "slow_snail",
        name: "Slow Snail",
        pace: 1,
        fame: 0.05,
        topics: &[],
        lines: &[
            "Reached the {end of the path|second step|watering can}. What a {week|month} it has been.",
            "Only now catching up on last {spring|summer}'s news. No spoilers, please.",
        ],
    },
    Character {
        handle: STRANGER,
        name: "Deep Squid",
        pace: 3,
        fame: 0.17,
        topics: &["sea"],
        lines: &[
            "Still dark down here. Will report again {tomorrow|next week|if that changes}.",
            "A {submarine|camera|lost anchor} came by. I waved with {six|eight|all ten} arms.",
            "Writing my memoirs. No shortage of ink, but the paper is {a problem|soggy}.",
            "Tried glowing {blue|green|in stripes} today. The {anglerfish|eels|shrimp} said it was a bit much.",
            "Heard that you have something up there called {weather|toast|Tuesday}. Please describe it.",
        ],
    },
    Character {
        handle: HERMIT,
        name: "Hermit Crab",
        pace: 3,
        fame: 0.02,
        topics: &["sea"],
        lines: &[
            "Moved into a {whelk|periwinkle|jam jar lid}. Please do not pass on the address.",
            "Nobody called {today|all week|at low tide}. Perfect.",
            "Viewed a shell with {a sea view|a spiral staircase|two exits}. Too close to the neighbours.",
        ],
    },
];

/// The reader is a member.
pub const BOOK_CLUB: Group = Group {
    id: "book_club",
    name: "Book Club",
    is_public: false,
    members: &["library_moth", READER, "night_owl", "captain_teapot", "quiet_dormouse", "witty_wren"],
    topics: &["books"],
    lines: &[
        "Chapter {three|nine|twelve}: I did not see {the lighthouse keeper|the twin|the goose} coming.",
        "Could we pick something {shorter|with a map|that nobody has nibbled} next month?",
        "I have only read {the cover|the last page|the index}, but I have strong opinions.",
    ],
};

/// The reader is not a member, and gets its posts by following their topic.
pub const ALLOTMENTS: Group = Group {
    id: "allotments",
    name: "The Allotments",
    is_public: true,
    members: &["garden_robot", "tidy_mole", "jolly_badger", "sleepy_toad", "plucky_hare"],
    topics: &[TOPIC],
    lines: &[
        "Spare {leek|kale|marigold} seedlings by the shed. First come, first served.",
        "Whoever borrowed the {wheelbarrow|good spade|long hose}: plot {four|nine} misses it.",
        "The marrow is now the size of {a loaf|a cat|a canoe}. Advice is welcome.",
    ],
};

pub const GROUPS: [&Group; 2] = [&BOOK_CLUB, &ALLOTMENTS];

pub const CROWD_TOPICS: &[&str] = &["noticeboard"];

pub const CROWD_LINES: &[&str] = &[
    "Saw {a heron|two swans|the ferry|a paper boat} by {the bridge|the mill|the harbour wall} just now.",
    "Does anyone have {a ladder|a spare kite|a big saucepan} that I could borrow until {Monday|dusk}?",
    "Learning {the accordion|to knit|chess|to juggle}. The neighbours are being very patient.",
    "Lost: one {red|striped|woolly} {mitten|scarf|hat}, near {the market|the bandstand}.",
    "Too many {plums|courgettes|apples} again. There is a basket by {my gate|the pump}: help yourselves.",
    "First day at {the post office|the mill|the observatory}. Only got lost {once|twice|four times}.",
    "The {brass band|choir|drum circle} is practising {on the green|under my window}, and improving.",
    "Walked to {the lighthouse|the far meadow|the weir} before breakfast. Had {two|three} breakfasts.",
];

pub const CIRCLE_LINES: &[&str] = &[
    "Just for us: {picnic|board games|soup} at mine on {Saturday|Sunday}. Bring {a blanket|a spoon}.",
    "Between friends, it has been a long week. Thank you for {the cake|listening|the postcard}.",
    "Don't tell the town yet, but I am {building a boat|writing a play|adopting a beetle}.",
];

pub const COMMENTS: &[&str] = &[
    "This made my {morning|day|week}.",
    "{Bravo|Splendid|Well said}!",
    "I have so many questions.",
    "Telling everyone at {the market|the pond|book club}.",
    "Same thing happened to my {aunt|neighbour|cousin}.",
    "More of this, please.",
];

pub const REPLIES: &[&str] = &[
    "{Thank you|You are too kind|I knew that you would understand}.",
    "Tell me more {over tea|on Sunday|at the market}.",
    "That is just what my {aunt|neighbour|cousin} said.",
];

pub const QUOTES: &[&str] = &[
    "I think about this {a lot|every day}.",
    "The news that this town needed.",
    "Can confirm: I was {there|nearby|told twice}.",
    "Putting this on {a tea towel|the fridge|a banner}.",
];

/// Each of the crowd is one of these moods and one of these animals.
pub const MOODS: &str = "amber brisk cosy dapper dizzy fuzzy gentle giddy hasty jolly lucky mellow misty \
    nimble plucky quiet rusty sleepy tidy witty";
pub const ANIMALS: &str = "badger beetle crab dormouse ferret finch gecko hare heron koala lemur lynx mole \
    newt panda puffin quail seal stoat toad vole walrus wombat wren yak";
