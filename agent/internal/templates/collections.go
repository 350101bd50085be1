package templates

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// collectionFunctions are consul-template's. Its join is as sprig's.
func collectionFunctions() map[string]function {
	return map[string]function{
		"in":                   {body: in},
		"contains":             {body: func(value, collection any) bool { return in(collection, value) }},
		"containsAll":          {body: containsAll, check: checkPairwise},
		"containsAny":          {body: containsAny, check: checkPairwise},
		"containsNone":         {body: func(values []any, c any) bool { return !containsAny(values, c) }, check: checkPairwise},
		"containsNotAll":       {body: func(values []any, c any) bool { return !containsAll(values, c) }, check: checkPairwise},
		"loop":                 {body: loop},
		"byKey":                {body: byKey},
		"byTag":                {body: byTag},
		"byMeta":               {body: byMeta},
		"explode":              {body: explode},
		"explodeMap":           {body: explodeMap},
		"mergeMap":             {body: merger(mergeKeeping)},
		"mergeMapWithOverride": {body: merger(mergeOverwriting)},
	}
}

func checkPairwise(a []reflect.Value) error { return affordable(length(a[0]) * length(a[1])) }

// in looks for an item of a list, a key of a map, or a part of a text.
func in(collection, value any) bool {
	c := reflect.ValueOf(collection)
	switch c.Kind() {
	case reflect.String:
		part, ok := value.(string)
		return ok && strings.Contains(c.String(), part)
	case reflect.Map:
		return slices.ContainsFunc(c.MapKeys(), func(key reflect.Value) bool { return same(key.Interface(), value) })
	case reflect.Slice, reflect.Array:
		for _, element := range c.Seq2() {
			if same(plain(element.Interface()), value) {
				return true
			}
		}
	}
	return false
}

// same compares numbers by value, whatever their types.
func same(a, b any) bool {
	if x, ok := numeric(a); ok {
		y, ok := numeric(b)
		return ok && x.whole == y.whole && x.float == y.float
	}
	return reflect.DeepEqual(a, b)
}

func containsAll(values []any, collection any) bool {
	return !slices.ContainsFunc(values, func(v any) bool { return !in(collection, v) })
}

func containsAny(values []any, collection any) bool {
	return slices.ContainsFunc(values, func(v any) bool { return in(collection, v) })
}

// loop counts up to its last argument, from its first or from 0.
func loop(args ...any) ([]int64, error) {
	if len(args) != 1 && len(args) != 2 {
		return nil, failf("it takes an end, or a start and an end")
	}
	var bounds [2]int64
	for i, arg := range args {
		n, err := numberOf(arg)
		if err != nil {
			return nil, err
		}
		bounds[2-len(args)+i] = n.whole
	}
	from, to := bounds[0], max(bounds[0], bounds[1])
	if err := countable(float64(from), float64(to), 1); err != nil {
		return nil, err
	}
	counted := make([]int64, to-from)
	for i := range counted {
		counted[i] = from + int64(i)
	}
	return counted, nil
}

// byKey groups pairs by their first folder, and leaves out those with none.
func byKey(pairs []pair) map[string]map[string]pair {
	groups := map[string]map[string]pair{}
	for _, p := range pairs {
		folder, rest, ok := strings.Cut(p.Key, "/")
		if !ok {
			continue
		}
		if groups[folder] == nil {
			groups[folder] = map[string]pair{}
		}
		p.Key = rest
		groups[folder][rest] = p
	}
	return groups
}

func byTag(services []any) (map[string][]any, error) {
	groups := map[string][]any{}
	for _, service := range services {
		var tags []string
		switch s := service.(type) {
		case instance:
			tags = s.Tags
		case summary:
			tags = s.Tags
		default:
			return nil, failf("it takes a list of services, not of %T", service)
		}
		for _, tag := range tags {
			groups[tag] = append(groups[tag], service)
		}
	}
	return groups, nil
}

// byMeta groups instances by the values of some keys of their meta, joined with
// "_". A key that ends in "|int" is padded, so that it sorts as a number.
func byMeta(keys string, instances []instance) (map[string][]instance, error) {
	if err := fits(float64(len(keys)) * float64(len(instances)) * slotBytes); err != nil {
		return nil, err
	}
	groups := map[string][]instance{}
	for _, i := range instances {
		var values []string
		for key := range strings.SplitSeq(keys, ",") {
			key, numbered := strings.CutSuffix(strings.TrimSpace(key), "|int")
			value := cmp.Or(i.ServiceMeta[key], "_no_"+key+"_")
			if numbered {
				n, err := strconv.Atoi(cmp.Or(i.ServiceMeta[key], "0"))
				if err != nil {
					return nil, err
				}
				value = fmt.Sprintf("%05d", n)
			}
			values = append(values, value)
		}
		group := strings.Join(values, "_")
		groups[group] = append(groups[group], i)
	}
	return groups, nil
}

func explode(pairs []pair) (dict, error) {
	flat := dict{}
	for _, p := range pairs {
		flat[p.Key] = p.Value
	}
	return explodeMap(flat)
}

// explodeMap turns keys with slashes into maps within maps.
func explodeMap(flat dict) (dict, error) {
	root := dict{}
	for _, key := range sortedKeys(flat) {
		if strings.Count(key, "/") > maxValueDepth {
			return nil, errTooLarge
		}
		at, parts := root, strings.Split(key, "/")
		for _, folder := range parts[:len(parts)-1] {
			if at[folder] == nil {
				at[folder] = dict{}
			}
			var ok bool
			if at, ok = at[folder].(dict); !ok {
				return nil, failf("a key has both a value and other keys below it")
			}
		}
		at[parts[len(parts)-1]] = flat[key]
	}
	return root, nil
}
