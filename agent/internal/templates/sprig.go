package templates

import (
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/sprig/v3"
)

const sprigPrefix = "sprig_"

// Sprig's functions, by what must be known of them. A new release of it must be
// read for any that reach outside the template, or that multiply their input.
const (
	sprigOutside  = "env expandenv getHostByName"
	sprigVolatile = `now ago date dateInZone date_in_zone htmlDate htmlDateInZone durationRound shuffle uuidv4
		randAlpha randAlphaNum randAscii randNumeric randBytes randInt bcrypt htpasswd encryptAES genPrivateKey
		genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey`
	sprigSharing = "set unset get dig default coalesce ternary first last append push prepend mustAppend mustPush mustPrepend"
)

func sprigFunctions() map[string]function {
	bodies := sprig.GenericFuncMap()
	for name := range strings.FieldsSeq(sprigOutside) {
		delete(bodies, name)
	}
	// Sprig gives these in a random order, which would look like a change.
	bodies["keys"], bodies["values"] = sortedKeys, sortedValues
	bodies["fail"] = func(r *run, message string) (string, error) { return "", failf("%s", r.show(message)) }
	keeping, overwriting := merger(mergeKeeping), merger(mergeOverwriting)
	bodies["merge"], bodies[mergeKeeping] = keeping, keeping
	bodies["mergeOverwrite"], bodies[mergeOverwriting] = overwriting, overwriting
	volatile, sharing, checks := strings.Fields(sprigVolatile), strings.Fields(sprigSharing), sprigChecks()
	functions := map[string]function{}
	for name, body := range bodies {
		functions[name] = function{
			body: body, check: checks[name], volatile: slices.Contains(volatile, name), shares: slices.Contains(sharing, name),
		}
	}
	return functions
}

func sortedKeys(dicts ...dict) []string {
	keys := []string{}
	for _, d := range dicts {
		keys = slices.AppendSeq(keys, maps.Keys(d))
	}
	slices.Sort(keys)
	return keys
}

func sortedValues(d dict) []any {
	values := []any{}
	for _, key := range sortedKeys(d) {
		values = append(values, d[key])
	}
	return values
}

// Sprig's two merges, which differ in what becomes of a key that is there already.
const (
	mergeKeeping     = "mustMerge"
	mergeOverwriting = "mustMergeOverwrite"
)

// merger returns one of sprig's merges, made to work on copies of its sources. It would
// otherwise never end on one that holds the destination.
func merger(name string) func(dict, ...dict) (any, error) {
	bodies := sprig.GenericFuncMap()
	deepCopy := bodies["deepCopy"].(func(any) any)
	merge := bodies[name].(func(dict, ...dict) (any, error))
	return func(into dict, sources ...dict) (any, error) {
		for i, source := range sources {
			sources[i] = deepCopy(source).(dict)
		}
		return merge(into, sources...)
	}
}
