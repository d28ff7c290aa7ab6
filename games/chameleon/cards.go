package chameleon

import (
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"beliefscope/games/internal/textfile"
)

// Card is a category of words, with the clues that players choose from.
type Card struct {
	Category string
	Words    []string
	Clues    []string
	// Fits[w] lists the clues, by index, that describe word w.
	Fits [][]int
}

const (
	maxFile  = 4 << 20
	maxWords = 64
	maxClues = 256
)

//go:embed cards.csv
var builtIn string

// Cards returns the 20 built-in categories of 16 words. Which clues fit which
// words is model-labelled.
func Cards() []Card {
	cards, err := parseCards(builtIn, "cards.csv")
	if err != nil {
		panic(err) // the table is embedded, and a test reads it
	}
	return cards
}

// LoadCards reads a clue table of at most 4 MiB: CSV, split by commas,
// semicolons or tabs, with the columns category, word and clues in any order.
// A cell holds one or more one-word clues, and every column whose name starts
// with "clue" is read. Rows for the same word add up. A category has 2 to 64
// words and 2 to 256 clues.
func LoadCards(path string) ([]Card, error) {
	text, err := textfile.Load(path, maxFile)
	if err != nil {
		return nil, err
	}
	return parseCards(text, path)
}

func parseCards(text, name string) ([]Card, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator(text), -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var (
		layout *columns
		cards  []Card
		places = map[string]int{}
	)
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; save the table as CSV", name, err)
		}
		line, _ := reader.FieldPos(0)
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		switch {
		case strings.Join(row, "") == "":
		case layout == nil:
			layout, err = readHeader(row)
		default:
			cards, err = layout.add(cards, places, row)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
	}
	if len(cards) == 0 {
		return nil, fmt.Errorf("%s: no words; write the header category,word,clues and then a row for each word", name)
	}
	for _, card := range cards {
		if err := card.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return cards, nil
}

// separator returns whichever of the three the header line uses most.
func separator(text string) rune {
	header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return slices.MaxFunc([]rune{',', ';', '\t'}, func(a, b rune) int {
		return strings.Count(header, string(a)) - strings.Count(header, string(b))
	})
}

type columns struct {
	category, word, width int
	clues                 []int
}

func readHeader(row []string) (*columns, error) {
	c := &columns{category: -1, word: -1, width: len(row)}
	single := map[string]*int{"category": &c.category, "word": &c.word}
	for i, title := range row {
		title = strings.ToLower(title)
		if place, ok := single[title]; ok {
			if *place >= 0 {
				return nil, fmt.Errorf("two columns are called %q; remove or rename one", title)
			}
			*place = i
		} else if strings.HasPrefix(title, "clue") {
			c.clues = append(c.clues, i)
		}
	}
	if c.category < 0 || c.word < 0 || c.clues == nil {
		return nil, fmt.Errorf("the header is %.80q; it must name the columns category, word and clues", strings.Join(row, ","))
	}
	return c, nil
}

// add puts one row on its card. places finds a card by its category.
func (c *columns) add(cards []Card, places map[string]int, row []string) ([]Card, error) {
	if len(row) > c.width && strings.Join(row[c.width:], "") != "" {
		return nil, fmt.Errorf("%d cells under a header of %d; separate a word's clues with spaces", len(row), c.width)
	}
	cell := func(i int) string {
		if i >= len(row) {
			return ""
		}
		return strings.Join(strings.Fields(row[i]), " ")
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
		cards = append(cards, Card{Category: category})
	}
	card := &cards[places[key]]
	w := intern(&card.Words, word)
	if w == len(card.Fits) {
		card.Fits = append(card.Fits, nil)
	}
	for _, clue := range clues {
		if k := intern(&card.Clues, clue); !slices.Contains(card.Fits[w], k) {
			card.Fits[w] = append(card.Fits[w], k)
		}
		if len(card.Words) > maxWords || len(card.Clues) > maxClues {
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
	if len(c.Words) < 2 || len(c.Words) > maxWords || len(c.Clues) < 2 || len(c.Clues) > maxClues {
		return fmt.Errorf("category %q has %d words and %d clues; give it 2 to %d words and 2 to %d clues", c.Category, len(c.Words), len(c.Clues), maxWords, maxClues)
	}
	if len(c.Fits) != len(c.Words) {
		return fmt.Errorf("category %q has %d words but %d lists in Fits; give one list for each word", c.Category, len(c.Words), len(c.Fits))
	}
	for w, fits := range c.Fits {
		if len(fits) == 0 || slices.Min(fits) < 0 || slices.Max(fits) >= len(c.Clues) {
			return fmt.Errorf("category %q: the Fits of %q are %v; list one or more clues from 0 to %d", c.Category, c.Words[w], fits, len(c.Clues)-1)
		}
	}
	return nil
}
