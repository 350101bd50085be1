package templates

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	envName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_./-]*$`)
	exported = regexp.MustCompile(`^export[ \t]+`)
	// envPart is the next piece of a value: text in either kind of quotes, or in none.
	envPart = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'#]+)`)
)

// parseEnvFile reads lines of NAME=value. Its errors quote nothing from them, as
// even what stands in the place of a name may be the rest of a secret.
func parseEnvFile(data []byte) (map[string]string, error) {
	env := map[string]string{}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decodeText(data))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, err := parseEnvLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d of the rendered environment: %w", number, err)
		}
		env[name] = value
	}
	return env, nil
}

func parseEnvLine(line string) (name, value string, err error) {
	name, rest, ok := strings.Cut(line, "=")
	name = exported.ReplaceAllString(strings.TrimSpace(name), "")
	switch {
	case !ok:
		return "", "", errors.New("it is not NAME=value; pipe a value of several lines through toJSON")
	case !envName.MatchString(name):
		return "", "", errors.New(`a name starts with a letter or "_", and may also have digits and any of "./-"`)
	}
	value, err = parseEnvValue(strings.TrimSpace(rest))
	if strings.Contains(value, "\x00") {
		return "", "", errors.New("the value has a zero byte, which an environment cannot hold")
	}
	return name, value, err
}

func parseEnvValue(rest string) (string, error) {
	var value strings.Builder
	for rest != "" && rest[0] != '#' {
		part := envPart.FindString(rest)
		rest = rest[len(part):]
		switch {
		case part == "":
			return "", errors.New("a quote is not closed; pipe a value that may hold quotes through toJSON")
		case part[0] == '\'':
			part = part[1 : len(part)-1]
		case part[0] == '"':
			if json.Unmarshal([]byte(strings.ReplaceAll(part, "\t", `\t`)), &part) != nil {
				return "", errors.New("text in double quotes has an escape that JSON lacks; use single quotes, or toJSON")
			}
		case strings.HasPrefix(rest, "#"):
			part = strings.TrimRight(part, " \t")
		}
		value.WriteString(part)
	}
	return value.String(), nil
}
