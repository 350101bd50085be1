package jobspec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

// maxBcryptCost takes about a second; each step doubles that.
const maxBcryptCost = 14

// affordCall refuses a call that would break a limit before its result could
// be weighed. Most functions return about as much as they are given; the cases
// here can return, or do, far more.
func (e *evaluator) affordCall(name string, args []cty.Value) error {
	for _, arg := range args {
		if !arg.IsWhollyKnown() {
			return nil // so is the result
		}
		if arg.Type() == cty.Number && !arg.IsNull() && checkExponent(arg) != nil {
			return errHugeNumber
		}
	}
	if err := checkArguments(name, args); err != nil {
		return err
	}
	if resultElements(name, args) > maxElements {
		return errTooManyValues
	}
	if callWork(name, args) > float64(e.workLeft) {
		return errTooMuchWork
	}
	return nil
}

func checkArguments(name string, args []cty.Value) error {
	switch name {
	case "bcrypt":
		if len(args) > 1 && number(args[1]) > maxBcryptCost {
			return fmt.Errorf("the cost is above the limit of %d", maxBcryptCost)
		}
	case "convert":
		return checkConversion(args[0], typeexpr.TypeConstraintFromVal(args[1]))
	case "format", "formatlist":
		if numericVerb.MatchString(args[0].AsString()) {
			return checkNumerals(cty.TupleVal(args))
		}
	case "parseint":
		if args[0].Type() == cty.String && size(args[0]) > maxNameBytes {
			return errHugeNumber
		}
	case "jsondecode":
		_, err := checkJSONLimits([]byte(args[0].AsString()))
		return err
	case "yamldecode":
		if yamlDepth(args[0].AsString()) > maxDepth {
			return errTooDeep
		}
	}
	return nil
}

// resultElements estimates the number of elements in a result.
func resultElements(name string, args []cty.Value) float64 {
	switch name {
	case "setproduct":
		product := 1.0
		for _, arg := range args {
			product *= max(length(arg), 1)
		}
		return product * float64(len(args))
	case "split":
		return occurrences(args[1], args[0].AsString())
	case "csvdecode", "jsondecode":
		return occurrences(args[0], ",") / 10 // some commas are text
	case "concat", "setunion", "setintersection":
		total := 0.0
		for _, arg := range args {
			total += length(arg)
		}
		return total
	}
	return 0
}

// callWork estimates the bytes in a result, or work that takes as long.
func callWork(name string, args []cty.Value) float64 {
	switch name {
	case "format", "formatlist":
		return formatWork(args, name == "formatlist")
	case "indent":
		return number(args[0]) * (occurrences(args[1], "\n") + 1)
	case "join":
		total := 0.0
		for _, list := range args[1:] {
			total += length(list)
		}
		return total * size(args[0])
	case "replace":
		return occurrences(args[0], args[1].AsString()) * size(args[2])
	case "regex_replace":
		return regexWork(args[0].AsString(), args[1].AsString(), args[2].AsString())
	case "distinct": // compares every pair
		return length(args[0]) * size(args[0]) / 4
	case "trim": // looks for each character in the set
		return size(args[0]) * size(args[1]) / 16
	case "rsadecrypt": // cubic in the size of the key
		return math.Pow(size(args[1])/32, 3)
	case "csvdecode":
		return (occurrences(args[0], "\n") + occurrences(args[0], ",")) * 8 * valueWork
	case "yamldecode":
		return size(args[0]) * yamlExpansion(args[0].AsString()) * valueWork
	}
	return 0
}

var (
	formatVerb  = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z%]`)
	numericVerb = regexp.MustCompile(`%[^a-zA-Z%]*[bdoxXeEfgG]`)
	digits      = regexp.MustCompile(`[0-9]+`)
)

// formatWork counts widths and precisions, and supposes that each verb with
// an index prints the largest argument.
func formatWork(args []cty.Value, perElement bool) float64 {
	rows, largest, row := 1.0, 0.0, size(args[0])
	for _, arg := range args[1:] {
		each := size(arg)
		if n := length(arg); perElement && n > 0 {
			rows, each = max(rows, n), each/n
		}
		largest, row = max(largest, each), row+each
	}
	for _, verb := range formatVerb.FindAllString(args[0].AsString(), -1) {
		if strings.Contains(verb, "[") {
			row += largest
		}
		for _, width := range digits.FindAllString(verb, -1) {
			n, _ := strconv.ParseFloat(width, 64) // infinite if out of range
			row += n
		}
	}
	return rows * row
}

// regexWork adds the cost of matching to the size of the replacements.
func regexWork(text, pattern, replacement string) float64 {
	work := float64(len(text)) * float64(len(pattern)) / 8
	if work > maxWork {
		return work
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return 0 // the function reports it
	}
	matches := 0
	compiled.ReplaceAllStringFunc(text, func(string) string { matches++; return "" })
	return work + float64(matches)*float64(len(replacement)) + float64(strings.Count(replacement, "$"))*float64(len(text))
}

var yamlAnchor = regexp.MustCompile(`[&*][\w-]+`)

// yamlExpansion bounds the factor by which aliases can grow a document.
func yamlExpansion(text string) float64 {
	counts := map[string]float64{}
	for _, mark := range yamlAnchor.FindAllString(text, -1) {
		counts[mark]++
	}
	factor := 1.0
	for mark, definitions := range counts {
		if name, ok := strings.CutPrefix(mark, "&"); ok {
			factor *= math.Pow(1+counts["*"+name], definitions)
		}
	}
	return factor
}

// yamlDepth estimates nesting that needs no indentation: brackets, and "- - -".
func yamlDepth(text string) (deepest int) {
	brackets, dashes := 0, 0
	for i, c := range text {
		switch c {
		case '[', '{':
			brackets++
		case ']', '}':
			brackets = max(brackets-1, 0)
		case '-', '?':
			if strings.HasPrefix(text[i+1:], " ") {
				dashes++
			}
		case '\n':
			dashes = 0
		}
		deepest = max(deepest, brackets+dashes)
	}
	return deepest
}

func size(v cty.Value) float64 {
	if v.Type() == cty.String && !v.IsNull() {
		return float64(len(v.AsString()))
	}
	work, _ := weigh(v) // the argument was within the limits when it was evaluated
	return float64(work)
}

func length(v cty.Value) float64 {
	if v.IsNull() || !v.CanIterateElements() {
		return 0
	}
	return float64(v.LengthInt())
}

func number(v cty.Value) float64 {
	f, _ := v.AsBigFloat().Float64()
	return f
}

func occurrences(text cty.Value, of string) float64 {
	return float64(strings.Count(text.AsString(), of))
}
