package jobspec

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// decodeMap decodes a block whose keys the user chooses, such as env or config.
func (d *decoder) decodeMap(b block, into reflect.Value) {
	if config, ok := reflect.TypeAssert[*map[string]any](into.Addr()); ok {
		*config = d.freeForm(b)
		maps.DeleteFunc(*config, func(_ string, value any) bool { return value == nil })
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, argument := range d.keysOf(b) {
		element := reflect.New(into.Type().Elem())
		d.decodeArgument(argument.AsHCLAttribute(), b.scope, element.Interface())
		into.SetMapIndex(reflect.ValueOf(argument.Name), element.Elem())
	}
	if len(b.body.Blocks) > 0 {
		d.failf(b.body.Blocks[0].DefRange(), "%s holds only key = value pairs, not blocks", b.kind)
	}
}

// keysOf returns the arguments of a map block, and notes their lines.
func (d *decoder) keysOf(b block) []*hclsyntax.Attribute {
	all := arguments(b.body)
	for _, argument := range all {
		if d.spend(argument.NameRange, 4*valueWork+len(argument.Name)); d.stopped() {
			return nil
		}
		b.place.add(argument.Name, argument.NameRange.Start.Line)
	}
	return all
}

// freeForm decodes a body that has no schema into the shape that drivers
// expect. Blocks of one kind make a list, in which each label is one more
// list of one object; an object written in braces counts as a block.
func (d *decoder) freeForm(b block) map[string]any {
	entries := map[string]any{}
	for _, argument := range d.keysOf(b) {
		value, ok := d.evaluate(argument.Expr, b.scope)
		if !ok {
			continue
		}
		plain, err := plainValue(value)
		if err != nil {
			d.failf(argument.Expr.Range(), "%s %v", argument.Name, err)
		}
		if _, inBraces := hcl.UnwrapExpression(argument.Expr).(*hclsyntax.ObjectConsExpr); inBraces {
			plain = []any{plain}
		}
		entries[argument.Name] = plain
	}

	lists := map[string][]any{}
	for _, inner := range d.innerBlocks(b) {
		if _, isArgument := b.body.Attributes[inner.kind]; isArgument {
			d.warn(inner.place, "replaces the argument of the same name")
		}
		object := d.freeForm(inner)
		for _, label := range slices.Backward(inner.labels) {
			object = map[string]any{label: []any{object}}
		}
		lists[inner.kind] = append(lists[inner.kind], object)
		entries[inner.kind] = lists[inner.kind]
	}
	return entries
}
