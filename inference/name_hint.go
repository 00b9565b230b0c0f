package inference

import (
	"slices"
	"strings"
	"unicode"

	"decant/dataset"
)

// meaning is what a column's name suggests about its numbers.
type meaning uint8

const (
	unknown meaning = iota
	// identifier names one thing, so its spelling matters and its size does not.
	identifier
	category
	calendar
	coordinate
	version
	// count is a measure that is always whole.
	count
	measure
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	meanings = map[meaning]map[string]bool{
		identifier: wordSet(`id ids uid uuid guid key pk fk code codes cd no nr nbr num number ref reference serial seq sequence idx index
			zip zipcode postcode postal plz cep phone telephone tel mobile fax sku isbn ean upc gtin ssn fips iban imei pin port
			identifier account hash unnamed ip codigo cod codice kod clave numero nummer`),
		category: wordSet(`type status category cat class group flag ind indicator kind mode gender sex region state country county city
			district ward zone precinct tract block floor priority level grade tier rank stage phase label department dept division
			store channel race cluster segment partition shard`),
		calendar:   wordSet(`year yr yyyy fy month day weekday dow week quarter qtr hour minute season date period jahr monat ano annee mes`),
		coordinate: wordSet(`lat latitude lon lng longitude easting northing`),
		version:    wordSet(`version ver release revision firmware sdk semver`),
		count:      wordSet(`count counts cnt qty quantity views clicks visits impressions votes likes population`),
		measure: wordSet(`amount amt price cost costs total sum revenue sales profit margin tax discount fee fees fare tip balance
			salary wage wages pay income budget spend spent paid payment charge charges value val worth units duration
			elapsed latency delay distance length width height depth weight mass size area volume bytes kb mb gb speed rate ratio
			pct percent percentage share score points rating avg average mean median min max std temp temperature pressure humidity
			age capacity usage ms millis seconds secs minutes mins hours days weeks months years km miles meters kg usd eur gbp`),
	}
	// Run together, as in "playerid" or "unitprice", only these endings are safe to recognise.
	endings = []string{"id", "key", "code", "number", "year", "flag", "type", "status", "version", "count", "amount", "price", "cost", "total"}
	// Words that only look as if they had one of those endings.
	falseEndings = []string{"paid", "valid", "void", "bid", "grid", "acid", "fluid", "liquid", "solid", "humid", "rapid", "covid",
		"aid", "mid", "hybrid", "lipid", "oid", "monkey", "turkey", "hockey", "discount", "conversion"}

	timeWords = wordSet(`time timestamp ts tstamp date datetime dt ds day epoch unix unixtime when since until created updated
		modified deleted published posted occurred received started ended expires utc dob birthday datum zeit fecha t`)
	spanWords = wordSet(`duration elapsed latency delay response total avg average cpu wait spent uptime runtime count amount price taken diff to per`)
)

// hint is a column's name, split into lower-case words.
type hint struct {
	words   []string
	meaning meaning
	// word is the one that gave the meaning.
	word string
	// isTimeColumn says that a person chose the column as the table's, which is the strongest hint of all.
	isTimeColumn bool
}

func hintOf(name string) hint {
	h := hint{words: splitWords(dataset.SafeName(name))}
	h.meaning, h.word = meaningOf(h.words)
	return h
}

// splitWords cuts at underscores, digits and humps: "userID2" gives user and id.
func splitWords(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		isLetter := i < len(name) && unicode.IsLetter(rune(name[i]))
		hump := isLetter && i > start && unicode.IsUpper(rune(name[i])) &&
			(unicode.IsLower(rune(name[i-1])) || (i+2 < len(name) && unicode.IsLower(rune(name[i+1]))))
		if isLetter && !hump {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !hump {
			start++
		}
	}
	return words
}

// meaningOf follows English in taking the last noun as the head, unless a preposition comes first: "order_total" is
// a total, and "sales_per_day" are sales.
func meaningOf(words []string) (meaning, string) {
	if len(words) > 1 {
		switch first := words[0]; {
		case first == "is" || first == "has":
			return category, first
		case first == "id":
			return identifier, first
		case first == "n" || first == "num" || first == "total" || (words[1] == "of" && (first == "number" || first == "no")):
			if last := words[len(words)-1]; last != "id" && last != "code" {
				return measure, first
			}
		}
	}
	if i := slices.IndexFunc(words, func(w string) bool { return w == "per" || w == "of" || w == "by" || w == "to" || w == "since" }); i > 0 {
		if words[i] == "per" {
			return measure, words[i]
		}
		words = words[:i]
	}
	for _, word := range slices.Backward(words) {
		if m := meaningOfWord(word); m != unknown {
			return m, word
		}
	}
	return unknown, ""
}

func meaningOfWord(word string) meaning {
	for m, set := range meanings {
		if set[word] {
			return m
		}
	}
	endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) }
	if i := slices.IndexFunc(endings, endsIn); i >= 0 && !slices.ContainsFunc(falseEndings, endsIn) {
		return meaningOfWord(endings[i])
	}
	return unknown
}

func (h hint) has(words ...string) bool {
	return slices.ContainsFunc(h.words, func(word string) bool { return slices.Contains(words, word) })
}

func (h hint) isMeasure() bool { return h.meaning == measure || h.meaning == count }

// suggestsTime reports whether the name speaks of a point in time, and not of a length of time or of an id.
func (h hint) suggestsTime() bool {
	isID := h.meaning == identifier && h.word != "key" && !strings.HasSuffix(h.word, "datekey")
	if h.isTimeColumn || isID || len(h.words) == 0 || slices.ContainsFunc(h.words, func(word string) bool { return spanWords[word] }) {
		return h.isTimeColumn
	}
	last := h.words[len(h.words)-1]
	return last == "at" || last == "on" || slices.ContainsFunc(h.words, func(word string) bool {
		return timeWords[word] || strings.HasSuffix(word, "time") || strings.HasSuffix(word, "timestamp") || isDateWord(word)
	})
}

// suggestsDay is the stronger hint that numbers as small as a count of days need: steps_day is no date.
func (h hint) suggestsDay() bool {
	isDay := h.has("day") && (len(h.words) == 1 || h.has("event", "unix"))
	return h.isTimeColumn || (h.suggestsTime() && (h.has("epoch") || (!h.isMeasure() && (isDay || h.has("dt", "dob") || slices.ContainsFunc(h.words, isDateWord)))))
}

func isDateWord(word string) bool {
	return word == "datekey" || (strings.HasSuffix(word, "date") && !slices.Contains([]string{"update", "candidate", "validate", "mandate"}, word))
}
