package chameleon

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"beliefscope/internal/delimited"
	"beliefscope/internal/textfile"
)

// Card is a category of words, with the clues that players choose from.
type Card struct {
	category string
	words    []string
	clues    []string
	// fits[w] lists the clues, by index, that describe word w.
	fits [][]int
}

const (
	maxFile  = 4 << 20
	maxWords = 64
	maxClues = 256
)

//go:embed cards.csv
var builtIn string

// builtInCards returns the 20 built-in categories of 16 words. Which clues fit which
// words is model-labelled.
var builtInCards = sync.OnceValue(func() []Card {
	cards, err := parseCards(builtIn, "cards.csv")
	if err != nil {
		panic(err) // the table is embedded, and a test reads it
	}
	return cards
})

// LoadCards reads a clue table of at most 4 MiB: CSV, split by commas,
// semicolons, tabs or bars, with the columns category, word and clues in any
// order. A cell holds one or more one-word clues, and every column whose name starts
// with "clue" is read. Rows for the same word add up. A category has 2 to 64
// words and 2 to 256 clues.
func LoadCards(path string) ([]Card, error) {
	text, err := textfile.Load(path, maxFile)
	if err != nil {
		return nil, err
	}
	// An accent may be saved as one character or as two.
	return parseCards(norm.NFC.String(text), path)
}

func parseCards(text, name string) ([]Card, error) {
	file, err := delimited.Read(text, "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var layout *columns
	var cards []Card
	places := map[string]int{}
	for _, row := range file.Records {
		tidy(row.Fields)
		switch {
		case layout == nil: // any title is passed over
			layout, err = readHeader(row.Fields)
		case !slices.Equal(row.Fields, layout.titles):
			cards, err = layout.add(cards, places, row.Fields)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, row.Line, err)
		}
	}
	if layout == nil {
		return nil, fmt.Errorf("%s: no header; start the table with category,word,clues", name)
	}
	if len(cards) == 0 {
		return nil, fmt.Errorf("%s: no words; add a row for each under the header", name)
	}
	for _, card := range cards {
		if err := card.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return cards, nil
}

func tidy(row []string) {
	for i, cell := range row {
		row[i] = strings.Join(strings.Fields(cell), " ")
	}
}

// columns says where a table keeps what.
type columns struct {
	titles         []string
	category, word int
	clues          []int
}

// readHeader returns nil for a row that does not name the three columns.
func readHeader(row []string) (*columns, error) {
	found := map[string][]int{}
	for i, title := range row {
		if title = strings.ToLower(title); strings.HasPrefix(title, "clue") {
			title = "clues"
		}
		found[title] = append(found[title], i)
	}
	if found["category"] == nil || found["word"] == nil || found["clues"] == nil {
		return nil, nil
	}
	if len(found["category"]) > 1 || len(found["word"]) > 1 {
		return nil, errors.New("two columns are called category, or two word; remove or rename one")
	}
	return &columns{row, found["category"][0], found["word"][0], found["clues"]}, nil
}

// add puts one row on its card. places finds a card by its category.
func (c *columns) add(cards []Card, places map[string]int, row []string) ([]Card, error) {
	if width := len(c.titles); len(row) > width && strings.Join(row[width:], "") != "" {
		return nil, fmt.Errorf("%d cells under a header of %d; separate a word's clues with spaces", len(row), width)
	}
	cell := func(i int) string {
		if i >= len(row) {
			return ""
		}
		return row[i]
	}
	category, word := cell(c.category), cell(c.word)
	var clues []string
	for _, i := range c.clues {
		clues = append(clues, strings.FieldsFunc(cell(i), func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })...)
	}
	if category == "" || word == "" || len(clues) == 0 {
		return nil, errors.New("a cell is empty; every row needs a category, a word and at least one clue")
	}

	key := strings.ToLower(category)
	if _, ok := places[key]; !ok {
		places[key] = len(cards)
		cards = append(cards, Card{category: category})
	}
	card := &cards[places[key]]
	w := intern(&card.words, word)
	if w == len(card.fits) {
		card.fits = append(card.fits, nil)
	}
	for _, clue := range clues {
		if k := intern(&card.clues, clue); !slices.Contains(card.fits[w], k) {
			card.fits[w] = append(card.fits[w], k)
		}
		if len(card.words) > maxWords || len(card.clues) > maxClues {
			return nil, fmt.Errorf("category %q passes the limit of %d words and %d clues; split it", category, maxWords, maxClues)
		}
	}
	return cards, nil
}

// intern returns the index of name in names, whatever its case, adding it if new.
func intern(names *[]string, name string) int {
	i := slices.IndexFunc(*names, func(other string) bool { return strings.EqualFold(other, name) })
	if i < 0 {
		i = len(*names)
		*names = append(*names, name)
	}
	return i
}

func (c Card) check() error {
	if len(c.words) < 2 || len(c.clues) < 2 {
		return fmt.Errorf("category %q has %d words and %d clues; give it 2 to %d words and 2 to %d clues", c.category, len(c.words), len(c.clues), maxWords, maxClues)
	}
	return nil
}
