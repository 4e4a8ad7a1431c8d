//! The source code of a simulated repository. Only a few lines ever change, and each has a spot.

use std::collections::BTreeMap;

/// The file of each spot.
const FILES: [&str; 6] = ["a.py", "a.py", "a.py", "a.py", "b.py", "serial.py"];
/// Each commit puts its own number here, so that no two are alike.
const SERIAL: Spot = Spot(5);
/// So many fixed lines stand before each spot that git can only match a spot with itself.
const LINES_BEFORE_A_SPOT: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot(usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    /// This shifts the lines below it.
    Absent,
    Fine,
    Bad,
    BadWithComment,
    Odd,
    Wrong,
    Serial(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Source([Line; FILES.len()]);

impl Spot {
    pub fn draw(random: &mut fastrand::Rng) -> Self {
        Self(random.usize(..SERIAL.0))
    }
}

impl Line {
    pub fn draw(random: &mut fastrand::Rng) -> Self {
        use Line::{Absent, Bad, BadWithComment, Fine, Odd, Wrong};
        let lines = [
            Absent,
            Fine,
            Fine,
            Fine,
            Bad,
            Bad,
            Bad,
            BadWithComment,
            Odd,
            Wrong,
            Wrong,
        ];
        random.choice(lines).unwrap()
    }

    /// Empty if it is absent.
    pub fn text(self) -> String {
        match self {
            Self::Absent => String::new(),
            Self::Fine => "use(fine)\n".to_owned(),
            Self::Bad => "use(BAD)\n".to_owned(),
            Self::BadWithComment => "use(BAD)  # for now\n".to_owned(),
            Self::Odd => "use(ODD)\n".to_owned(),
            Self::Wrong => "use(WRONG)\n".to_owned(),
            Self::Serial(number) => format!("serial = {number}\n"),
        }
    }
}

impl Source {
    pub const FIRST: Self = Self([Line::Fine; FILES.len()]);

    pub fn edited(mut self, edits: &[(Spot, Line)], serial: usize) -> Self {
        for (spot, line) in edits {
            self.0[spot.0] = *line;
        }
        self.0[SERIAL.0] = Line::Serial(serial);
        self
    }

    /// The lines that it has and `base` has not.
    pub fn added_since(&self, base: &Self) -> BTreeMap<Spot, Line> {
        let changed = (0..FILES.len()).filter(|&index| self.0[index] != base.0[index]);
        changed.map(|index| (Spot(index), self.0[index])).collect()
    }

    /// The text of each file, by its name.
    pub fn files(&self) -> BTreeMap<&'static str, String> {
        let mut files: BTreeMap<_, String> = BTreeMap::new();
        for (index, file) in FILES.into_iter().enumerate() {
            let text = files.entry(file).or_default();
            for line in 0..LINES_BEFORE_A_SPOT {
                *text += &format!("before_{index}_{line}()\n");
            }
            *text += &self.0[index].text();
        }
        files
    }

    /// The place of a line that is there, such as `a.py:4`.
    pub fn place_of(&self, spot: Spot) -> String {
        let file = FILES[spot.0];
        let mut places = (1..).map(|line| format!("{file}:{line}"));
        places.find(|it| self.spot_at(it) == Some(spot)).unwrap()
    }

    /// The spot at a place such as `a.py:4`.
    pub fn spot_at(&self, place: &str) -> Option<Spot> {
        let mut lengths: BTreeMap<&str, usize> = BTreeMap::new();
        for (index, file) in FILES.into_iter().enumerate() {
            let length = lengths.entry(file).or_default();
            *length += LINES_BEFORE_A_SPOT;
            if self.0[index] != Line::Absent {
                *length += 1;
                if place == format!("{file}:{length}") {
                    return Some(Spot(index));
                }
            }
        }
        None
    }
}
