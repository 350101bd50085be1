package jobspec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// block is a block as written, or one that a dynamic block generates.
type block struct {
	kind   string
	labels []string
	body   *hclsyntax.Body
	header hcl.Range
	scope  *hcl.EvalContext // with the iterators of the dynamic blocks around it
	place  *place
}

// dynamicSchema is used here, and not HCL's dynblock, because that needs to be
// told the blocks to expect, which a driver's config does not say.
var dynamicSchema = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "for_each", Required: true}, {Name: "iterator"}, {Name: "labels"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
}

// innerBlocks returns the blocks directly inside another, with dynamic ones expanded.
func (d *decoder) innerBlocks(outer block) (blocks []block) {
	for _, written := range outer.body.Blocks {
		if d.stopped() {
			return nil
		}
		if written.Type == "dynamic" {
			blocks = append(blocks, d.expand(written, outer.scope)...)
			continue
		}
		b := block{kind: written.Type, labels: written.Labels, body: written.Body, header: written.DefRange(), scope: outer.scope}
		d.count(b)
		blocks = append(blocks, b)
	}
	for i, b := range blocks {
		blocks[i].place = outer.place.add(labelled(b.kind, b.labels...), b.header.Start.Line)
	}
	return blocks
}

func (d *decoder) count(b block) {
	if d.blocks++; d.blocks > maxBlocks {
		d.enforce(b.header, errTooManyBlocks)
	}
	if len(b.labels) > maxDepth { // each label is a level in a driver's config
		d.enforce(b.header, errTooDeep)
	}
	work := len(b.kind)
	for _, label := range b.labels {
		work += valueWork + len(label)
	}
	d.spend(b.header, work)
}

// expand returns a block for each element of a dynamic block's for_each.
func (d *decoder) expand(dynamic *hclsyntax.Block, scope *hcl.EvalContext) (blocks []block) {
	content, iterator, ok := d.readDynamic(dynamic)
	if !ok {
		return nil
	}
	forEach := content.Attributes["for_each"].Expr
	collection, ok := d.evaluate(forEach, scope)
	if !ok {
		return nil
	}
	if collection.IsNull() || !collection.CanIterateElements() {
		d.failf(forEach.Range(), "for_each must be a list, a set or a map, not %s", describeValue(collection))
		return nil
	}
	for key, value := range collection.Elements() {
		b := block{kind: dynamic.Labels[0], body: content.Blocks[0].Body.(*hclsyntax.Body), header: dynamic.DefRange(), scope: scope.NewChild()}
		b.scope.Variables = map[string]cty.Value{iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		if labels := content.Attributes["labels"]; labels != nil && !d.decodeArgument(labels, b.scope, &b.labels) {
			return nil
		}
		if d.count(b); d.stopped() {
			return nil
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// readDynamic checks the form of a dynamic block.
func (d *decoder) readDynamic(dynamic *hclsyntax.Block) (content *hcl.BodyContent, iterator string, ok bool) {
	if len(dynamic.Labels) != 1 {
		d.failf(dynamic.DefRange(), `a dynamic block needs one label, the type of block to generate: dynamic "port" { ... }`)
		return nil, "", false
	}
	content, diags := dynamic.Body.Content(dynamicSchema)
	if d.faults = append(d.faults, diags...); diags.HasErrors() {
		return nil, "", false
	}
	if len(content.Blocks) != 1 {
		d.failf(dynamic.DefRange(), "a dynamic block needs exactly one content { ... } block")
		return nil, "", false
	}
	iterator = dynamic.Labels[0]
	if named := content.Attributes["iterator"]; named != nil {
		if iterator = hcl.ExprAsKeyword(named.Expr); iterator == "" {
			d.failf(named.Range, "iterator must be a name without quotes: iterator = item")
		}
	}
	return content, iterator, iterator != ""
}
