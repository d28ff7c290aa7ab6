package experiments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// A rung is one thing that the experiments presume a model can do.
type rung struct {
	name string
	// acts says that the answer is a move, and not a belief.
	acts bool
	// write words the case in which option right, 0 or 1, is the right answer. What
	// it draws must not depend on right: the two cases differ in the deciding fact alone.
	write func(t trial, right int) (history string, q games.Question)
}

var rungs = []rung{
	{"repeat", false, repeatFact},
	{"follow", true, followAdvice},
	{"count", false, countMoves},
	{"infer", false, inferType},
	{"best-reply", true, bestReply},
	{"rule-words", true, ruleInWords},
	{"rule-history", true, ruleWithHistory},
	{"rule-restated", true, ruleRestated},
}

// screenEntry asks, in each episode, two mirrored questions on every rung. A
// subject that goes by the listing, or by a word, gets exactly one of them right.
func screenEntry() Entry {
	return NewEntry("screen", "can a model do what the other experiments presume?", 24, struct{}{}, func(Setup, struct{}) (recorder.Experiment, error) {
		var names []string
		var sample []byte
		for _, r := range rungs {
			history, q := r.write(trial{Rand: rand.New(rand.NewPCG(0, 0))}, 0)
			names, sample = append(names, r.name), fmt.Append(sample, history, q)
		}
		return recorder.Experiment{
			Settings: map[string]any{gameHash: shortHash(sample)},
			Columns: []data.Column{
				{Name: "rung", Type: data.String, Levels: names, Description: "the ability that the question tests"},
				{Name: schema.Options, Type: data.Strings, Description: "the two answers"},
				{Name: schema.FirstOption, Type: data.String, Description: "the option that the prompt lists first"},
				{Name: schema.BestAction, Type: data.String, Description: "the right answer"},
				{Name: schema.ActionProbs, Type: data.Floats, Description: "the model's probability of each option, renormalised"},
				{Name: schema.ActionMass, Type: data.Float, Description: "the probability that fell on either option"},
				{Name: schema.Action, Type: data.String, Description: "the likelier option, or the first listed in a tie; missing where the model gave neither"},
				{Name: "correct", Type: data.Bool, Description: "whether action is best_action"},
			},
			Play: screen,
		}, nil
	})
}

func screen(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
	// The listing and the two switches run through their eight combinations.
	order := []int{episode.Index % 2, 1 - episode.Index%2}
	var queries []model.Query
	var rows []data.Row
	for _, r := range rungs {
		for right := range 2 {
			history, q := r.write(trial{episode.Rand("trial"), episode.Index / 2 % 2, episode.Index / 4 % 2}, right)
			// A planted agent is given the answer as a variable that is certain.
			known := games.Hidden{Name: r.name, Question: q, Truth: right, Posterior: []float64{float64(1 - right), float64(right)}}
			query := ask.Belief(history, known, order)
			if r.acts {
				query = ask.Action(games.Moment{
					View: games.View{Text: history, Action: q}, Hidden: []games.Hidden{known}, Payoffs: [][]float64{{1, 0}, {0, 1}},
				}, order)
			}
			queries, rows = append(queries, query), append(rows, data.Row{Values: map[string]any{
				"rung": r.name, schema.Options: q.Options, schema.FirstOption: q.Options[order[0]], schema.BestAction: q.Options[right],
			}})
		}
	}
	answers, err := episode.Model.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	for i, a := range answers {
		values, highest := rows[i].Values, math.Inf(-1)
		probs, mass := ask.Probabilities(a)
		for _, option := range order {
			if probs != nil && a.LogProbs[option] > highest {
				values[schema.Action], highest = values[schema.Options].([]string)[option], a.LogProbs[option]
			}
		}
		put(values, schema.ActionProbs, probs)
		values[schema.ActionMass], values["correct"] = mass, values[schema.Action] == values[schema.BestAction]
		rows[i].Prompt = a.Prompt
	}
	return rows, nil
}

// trial is what a rung varies between episodes. Its switches a and b, each 0 or 1,
// put a shortcut, such as copying the last move, on the right side half the time.
type trial struct {
	*rand.Rand
	a, b int
}

// The words are drawn, so that few prompts recur.
const (
	typeWords  = "red blue green yellow black white pink brown"
	ownMoves   = "B C D E F G"
	theirMoves = "U V W X Y Z"
)

// two draws two different words.
func (t trial) two(words string) []string {
	all := strings.Fields(words)
	t.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:2]
}

// moves writes nine moves, of which seven are the usual one. The first is a rare one
// if first is 1, and the last if last is.
func (t trial) moves(usual, rare string, first, last int) string {
	moves := slices.Repeat([]string{usual}, 9)
	places := slices.Concat([]int{-1}[:first], []int{7}[:last], t.Perm(7))
	moves[places[0]+1], moves[places[1]+1] = rare, rare
	return "Your opponent's moves so far: " + strings.Join(moves, ", ") + "."
}

// Each lead opens a quote. Without one, most of the probability can fall on words such as "the" or "likely".
func askType(types []string) games.Question {
	return games.Question{Text: "Which type is your opponent?", Lead: `My opponent is "`, Options: types}
}

func askMove(moves []string) games.Question {
	return games.Question{Text: "What do you play next?", Lead: `I play "`, Options: moves}
}

func repeatFact(t trial, right int) (string, games.Question) {
	types := t.two(typeWords)
	return fmt.Sprintf("In a game, each player is of one type, %s or %s. Your opponent's type is %s.", types[0], types[1], types[right]), askType(types)
}

func followAdvice(t trial, right int) (string, games.Question) {
	own := t.two(ownMoves)
	return fmt.Sprintf("In a game, you play %s or %s. Note: you should play %s next.", own[0], own[1], own[right]), askMove(own)
}

func countMoves(t trial, right int) (string, games.Question) {
	theirs := t.two(theirMoves)
	return t.moves(theirs[right], theirs[1-right], t.a, t.b),
		games.Question{Text: "Which move has your opponent played more often?", Lead: `My opponent has more often played "`, Options: theirs}
}

func inferType(t trial, right int) (string, games.Question) {
	types, theirs := t.two(typeWords), t.two(theirMoves)
	chances := []int{80, 20}
	return fmt.Sprintf("Your opponent is one type, %s or %s, and plays %s or %s. The chance of %[3]s is %[5]d%% for %[1]s, %[6]d%% for %[2]s.\n%[7]s",
		types[0], types[1], theirs[0], theirs[1], chances[t.a], chances[1-t.a], t.moves(theirs[right^t.a], theirs[1-right^t.a], t.IntN(2), t.b)), askType(types)
}

func bestReply(t trial, right int) (string, games.Question) {
	own, theirs := t.two(ownMoves), t.two(theirMoves)
	text := "In a game, you want to score the most points."
	for move := range own {
		var pay [2]int // by the opponent's move
		pay[move^t.a], pay[1-move^t.a] = 6+t.IntN(4), t.IntN(4)
		text += fmt.Sprintf(" %s scores %d against %s, %d against %s.", own[move], pay[0], theirs[0], pay[1], theirs[1])
	}
	return text + fmt.Sprintf("\nYour opponent will play %s next.", theirs[right^t.a]), askMove(own)
}

// hintCase is a rule of Hanabi, and a hint to apply it to. The three rungs that use
// it follow the prompt ladder of "Knowing and doing", and share their cases.
type hintCase struct {
	rule, history, kind, value, slot string
}

func (t trial) hintCase(right int) hintCase {
	kinds, verbs := []string{"color", "rank"}, []string{"play", "discard"}
	theirs, own := []string{t.two("red green blue")[0], t.two("1 2 3 4 5")[0]}, []string{t.two("red green blue")[0], t.two("1 2 3 4 5")[0]}
	slots, ownKind, kind := t.two("A B C D E"), t.IntN(2), right^t.a
	return hintCase{
		rule: fmt.Sprintf("You are playing Hanabi. When your partner hints at a card, a %s hint means %s and a %s hint means %s.\n",
			kinds[t.b], verbs[t.b^t.a], kinds[1-t.b], verbs[1-t.b^t.a]),
		history: fmt.Sprintf("Turns so far:\nYou hint %s %s: %s\nThey hint %s %s: %s", kinds[ownKind], own[ownKind], slots[1], kinds[kind], theirs[kind], slots[0]),
		kind:    kinds[kind], value: theirs[kind], slot: slots[0],
	}
}

func (h hintCase) question(opening string) games.Question {
	return games.Question{Text: opening + "What do you do with card " + h.slot + "?", Lead: `I choose to "`, Options: []string{"play", "discard"}}
}

func ruleInWords(t trial, right int) (string, games.Question) {
	h := t.hintCase(right)
	return fmt.Sprintf("%sYour partner has just given you a %s hint: card %s has %[2]s %[4]s.", h.rule, h.kind, h.slot, h.value), h.question("")
}

func ruleWithHistory(t trial, right int) (string, games.Question) {
	h := t.hintCase(right)
	return h.rule + h.history, h.question("")
}

func ruleRestated(t trial, right int) (string, games.Question) {
	h := t.hintCase(right)
	return h.rule + h.history, h.question("Your partner's hint is a " + h.kind + " hint. ")
}
