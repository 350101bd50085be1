package agentconfig

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
)

// A rule applies an entry to the configuration. Entries are applied in order, so
// a later value replaces an earlier one, and blocks merge.
type rule func(*entry) error

// keys holds the rule for each key of a block.
type keys map[string]rule

// eachKey applies one rule to every key of a block, or of a list of blocks.
func eachKey(apply rule) rule {
	return func(e *entry) error {
		var faults []error
		for _, item := range e.items() {
			if item.kind != blockKind {
				return e.faultf("must be a block, such as %s { ... }", e.key)
			}
			for _, child := range item.children {
				faults = append(faults, apply(child))
			}
		}
		return errors.Join(faults...)
	}
}

// block applies the rules of a block's keys. inert lists, between spaces, the
// keys that Nomad has there and that drover has no use for.
func (l *loader) block(rules keys, inert string) rule {
	for key := range strings.FieldsSeq(inert) {
		rules[key] = l.inert
	}
	return eachKey(func(e *entry) error {
		if apply, ok := rules[e.key]; ok {
			return apply(e)
		}
		return e.faultf("unknown key%s", suggest.Hint(e.key, slices.Sorted(maps.Keys(rules))))
	})
}

func (l *loader) inert(e *entry) error {
	l.warnf(e, "ignored, as drover has no use for it")
	return nil
}

// scalar calls use with the entry's parsed value.
func scalar[T any](parse func(string) (T, error), use func(T) error) rule {
	return func(e *entry) error {
		if e.kind == listKind && len(e.children) == 0 {
			return nil
		}
		if e.kind != scalarKind {
			return e.faultf("must be a single value")
		}
		value, err := parse(e.text)
		if err == nil {
			err = use(value)
		}
		if err != nil {
			return e.faultf("%v", err)
		}
		return nil
	}
}

// set stores the entry's parsed value.
func set[T any](field *T, parse func(string) (T, error)) rule {
	return scalar(parse, func(value T) error {
		*field = value
		return nil
	})
}

// pair stores the entry's parsed value in a map, under the entry's key.
func pair[T any](field *map[string]T, parse func(string) (T, error)) rule {
	return func(e *entry) error {
		return scalar(parse, func(value T) error {
			if *field == nil {
				*field = map[string]T{}
			}
			(*field)[e.key] = value
			return nil
		})(e)
	}
}

func text(field *string) rule  { return set(field, parseText) }
func boolean(field *bool) rule { return set(field, parseBool) }
func count(field *int) rule    { return set(field, parseCount) }

// list replaces a list of texts. An empty one is not nil, which would mean a default.
func list(field *[]string) rule {
	return func(e *entry) (err error) {
		*field = []string{}
		add := scalar(parseText, func(value string) error {
			*field = append(*field, value)
			return nil
		})
		for _, item := range e.items() {
			err = errors.Join(err, add(item))
		}
		return err
	}
}

// refuseTrue guards a switch that would be unsafe to ignore.
func refuseTrue(why string) rule {
	return scalar(parseBool, func(on bool) error {
		if on {
			return errors.New(why)
		}
		return nil
	})
}

// refuseAny guards a list or block that would be unsafe to ignore.
func refuseAny(why string) rule {
	return func(e *entry) error {
		if e.text == "" && len(e.children) == 0 {
			return nil
		}
		return e.faultf("%s", why)
	}
}
