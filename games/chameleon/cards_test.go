package chameleon

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const table = "category,word,clues\nsky,sun,hot bright\nsky,full moon,bright pale\n"

func load(t *testing.T, text string) ([]Card, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cards.csv")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return LoadCards(path)
}

func TestBuiltInCards(t *testing.T) {
	cards := builtInCards()
	if len(cards) != 20 {
		t.Errorf("%d cards", len(cards))
	}
	for _, card := range cards {
		distinct := map[string]bool{}
		for _, fits := range card.fits {
			distinct[fmt.Sprint(slices.Sorted(slices.Values(fits)))] = true
		}
		givesAway := slices.ContainsFunc(card.clues, func(clue string) bool { return slices.Contains(card.words, clue) })
		if len(card.words) != 16 || len(distinct) != 16 || givesAway {
			t.Errorf("%s: want 16 words with different clues, none of them a word: %+v", card.category, card)
		}
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	want := []Card{{"sky", []string{"sun", "full moon"}, []string{"hot", "bright", "pale"}, [][]int{{0, 1}, {1, 2}}}}
	for name, text := range map[string]string{
		"plain":          table,
		"Excel":          "\ufeff" + strings.NewReplacer(",", ";", "\n", ";\r\n").Replace(table) + ";;;\r\n",
		"tabs":           strings.ReplaceAll(table, ",", "\t"),
		"typed":          "\nWord, Notes, Category, Clues\nsun , , sky, \"hot, bright\"\n\nfull  moon, x, Sky, bright pale",
		"a title":        "My cards, second draft\n\n" + strings.ReplaceAll(table, ",", ";"),
		"two pasted":     "category,word,clues\nsky,sun,hot bright\ncategory,word,clues\nsky,full moon,bright pale\n",
		"a clue a cell":  "category,word,clue 1,clue 2,clue 3\nsky,sun,hot,bright,\nsky,full moon,bright,pale\n",
		"a clue per row": "category,word,clue\nsky,sun,hot\nsky,full moon,bright\nsky,Sun,Bright\nsky,full moon,pale\nsky,sun,hot\n",
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAccentsMatchInEitherForm(t *testing.T) {
	cards, err := load(t, "category,word,clues\ncaf\u00e9,tea,hot\ncafe\u0301,ice,cold\n")
	if err != nil || len(cards) != 1 {
		t.Errorf("got %+v, %v", cards, err)
	}
}

func TestMalformedTables(t *testing.T) {
	crowded := table
	for i := range maxWords {
		crowded += fmt.Sprintf("sky,star%d,bright\n", i)
	}
	for text, want := range map[string]string{
		"":                                    "cards.csv: no header",
		"sky,sun,hot\n":                       "cards.csv: no header",
		"category,word,clues\n":               "cards.csv: no words",
		"category,word,word,clues\n":          "cards.csv:1: two columns",
		table + "sky,star,\n":                 "cards.csv:4: a cell is empty",
		table + "sky,star,far,small\n":        "cards.csv:4: 4 cells under a header of 3",
		table + "sky,\"star,far\n":            "line 4",
		table + "sky,\xe9toile,far\n":         "cards.csv:4: not UTF-8",
		table + "sea,fish,wet\n":              `category "sea" has 1 words`,
		crowded:                               "cards.csv:66: category \"sky\" passes the limit",
		table + strings.Repeat("\n", maxFile): "limit of 4 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzCards(f *testing.F) {
	f.Add(table)
	f.Add("Word;Category;clue 1;clue 2\n\"a\";b;\"c, d\";e\nf;b;c\n")
	f.Fuzz(func(t *testing.T, text string) {
		cards, err := parseCards(text, "cards.csv")
		if err != nil && !strings.HasPrefix(err.Error(), "cards.csv:") {
			t.Errorf("the error %q names no file", err)
		}
		for _, card := range cards {
			for word := range card.words {
				sum := 0.0
				for _, p := range (script{Card: card}).clue(word, nil) {
					sum += p
				}
				if sum < 0.999 || sum > 1.001 || card.words[word] == "" {
					t.Errorf("%+v cannot be played", card)
				}
			}
		}
	})
}
