package httpapi

import "strings"

// Endpoints returns whether each route, such as "GET /v1/job/{id}", has a rule, and how many rules there are.
func Endpoints() (declared map[string]bool, ruleCount int) {
	declared = map[string]bool{}
	for _, r := range routes {
		verb, _, _ := strings.Cut(string(r.method), ",")
		_, declared[verb+" "+strings.Replace(r.pattern, "...", "", 1)] = rules[endpoint{r.method, r.pattern}]
	}
	return declared, len(rules)
}
