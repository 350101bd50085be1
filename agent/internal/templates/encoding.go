package templates

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
)

func encodingFunctions() map[string]function {
	return map[string]function{
		"base64Encode":          {body: base64Encoder(base64.StdEncoding)},
		"base64URLEncode":       {body: base64Encoder(base64.URLEncoding)},
		"base64Decode":          {body: base64Decoder(base64.StdEncoding)},
		"base64URLDecode":       {body: base64Decoder(base64.URLEncoding)},
		"md5sum":                {body: func(s string) string { return fmt.Sprintf("%x", md5.Sum([]byte(s))) }},
		"sha256Hex":             {body: func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }},
		"hmacSHA256Hex":         {body: hmacSHA256Hex},
		"parseJSON":             {body: parseJSON, check: checkDocument},
		"parseYAML":             {body: parseYAML, check: checkDocument},
		"toJSON":                {body: jsonStyle{escapeHTML: true}.encode},
		"toJSONPretty":          {body: jsonStyle{indent: "  ", escapeHTML: true}.encode},
		"toUnescapedJSON":       {body: jsonStyle{}.encode},
		"toUnescapedJSONPretty": {body: jsonStyle{indent: "  "}.encode},
		"toYAML":                {body: toYAML},
		"toTOML":                {body: toTOML},
	}
}

// checkDocument bounds a text to be parsed, which takes many times its size.
func checkDocument(a []reflect.Value) error {
	const maxBytes = 1 << 20
	if a[0].Len() > maxBytes {
		return limitf("the text is larger than %d MiB", maxBytes>>20)
	}
	return nil
}

func base64Encoder(encoding *base64.Encoding) func(string) string {
	return func(s string) string { return encoding.EncodeToString([]byte(s)) }
}

func base64Decoder(encoding *base64.Encoding) func(string) (string, error) {
	return func(s string) (string, error) {
		data, err := encoding.DecodeString(s)
		return string(data), err
	}
}

// hmacSHA256Hex takes the key last, as Nomad does, so that is what a pipe gives it.
func hmacSHA256Hex(message, key string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func parseJSON(s string) (value any, err error) {
	if s == "" {
		return dict{}, nil
	}
	err = json.Unmarshal([]byte(s), &value)
	return value, err
}

func parseYAML(s string) (value any, err error) {
	if s == "" {
		return dict{}, nil
	}
	if yaml.Unmarshal([]byte(s), &value) != nil {
		return nil, failf("the text is not valid YAML")
	}
	return value, nil
}

// encoded returns what an encoder writes, less its last newline.
func encoded(encode func(io.Writer) error) (string, error) {
	var out boundedBuffer
	err := encode(&out)
	return strings.TrimSpace(string(out.Bytes())), err
}

type jsonStyle struct {
	indent     string
	escapeHTML bool
}

func (s jsonStyle) encode(value any) (string, error) {
	return encoded(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", s.indent)
		encoder.SetEscapeHTML(s.escapeHTML)
		return encoder.Encode(value)
	})
}

func toYAML(value any) (string, error) {
	return encoded(func(w io.Writer) error {
		encoder := yaml.NewEncoder(w)
		encoder.SetIndent(2)
		encoder.CompactSeqIndent()
		if err := encoder.Encode(value); err != nil {
			return err
		}
		return encoder.Close()
	})
}

func toTOML(value dict) (string, error) {
	return encoded(func(w io.Writer) error { return toml.NewEncoder(w).Encode(value) })
}
