package templates

import (
	"net/url"
	"slices"
	"strings"
)

// serviceQuery is "tag.name?ns=namespace@datacenter~near|statuses", all but the
// name being optional.
type serviceQuery struct {
	tag, name, namespace, datacenter string
	statuses                         []string
}

func parseServiceQuery(text string) (serviceQuery, error) {
	var q serviceQuery
	text, statuses, _ := strings.Cut(strings.TrimSpace(text), "|")
	text, _, _ = strings.Cut(text, "~") // there are no round-trip times to sort by
	text, q.datacenter, _ = strings.Cut(text, "@")
	q.name, text, _ = strings.Cut(text, "?")
	if dot := strings.LastIndex(q.name, "."); dot >= 0 {
		q.tag, q.name = q.name[:dot], q.name[dot+1:]
	}
	params, err := url.ParseQuery(text)
	q.namespace = params.Get("ns")
	if params.Del("ns"); err != nil || len(params) > 0 {
		return q, failf("the only parameter of a service is ns")
	}
	q.statuses = strings.FieldsFunc(statuses, func(c rune) bool { return strings.ContainsRune(",| ", c) })
	for _, status := range q.statuses {
		if !slices.Contains([]string{"any", "passing", "warning", "critical", "maintenance"}, status) {
			return q, failf("a status must be any, passing, warning, critical or maintenance")
		}
	}
	if len(q.statuses) == 0 {
		q.statuses = []string{"passing"}
	}
	return q, nil
}

func (q serviceQuery) admits(i instance) bool {
	return (q.datacenter == "" || q.datacenter == i.Datacenter) &&
		(slices.Contains(q.statuses, "any") || slices.Contains(q.statuses, i.Status))
}
