package kafka

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"decant/connectors"
	"decant/problem"
	"decant/wording"
)

var (
	// placeholder is what templates and config providers leave where a value belongs.
	placeholder = regexp.MustCompile(`^(\{\{.*\}\}|<[^<>]*>|\$\{.*\})$`)
	// settingName keeps a stray line, which may be a secret, out of the notes.
	settingName = regexp.MustCompile(`^[a-z]{2,16}(\.[a-z0-9]{2,16}){1,5}$`)
	pemBlock    = regexp.MustCompile(`-----BEGIN ([A-Z ]+)-----([A-Za-z0-9+/=\s]+)-----END [A-Z ]+-----`)
)

// paste turns a client's properties, under Java's names or librdkafka's, into settings.
type paste struct {
	connectors.Pasted
	// unused are the properties that nothing has taken yet.
	unused, login map[string]string
}

func readProperties(text string) (connectors.Pasted, error) {
	if len(text) > connectors.MaxValueBytes {
		return connectors.Pasted{}, problem.New(problem.Limit, "The text is longer than the limit of 256 KiB. Paste only the client's properties.")
	}
	p := paste{Pasted: connectors.Pasted{Values: connectors.Values{}}, unused: parseProperties(text)}
	brokers := p.take("bootstrap.servers", "metadata.broker.list")
	if brokers == "" {
		return connectors.Pasted{}, problem.New(problem.Invalid, "No line sets bootstrap.servers. Paste the whole file, with each property on its own line.")
	}
	p.set(keyBrokers, brokers)
	p.login = parseJAAS(p.take("sasl.jaas.config"))
	protocol := strings.ToUpper(p.take("security.protocol"))
	p.encryption(strings.HasSuffix(protocol, "SSL"))
	p.signIn(strings.HasPrefix(protocol, "SASL"))
	p.registry()
	if strings.ToLower(p.take("isolation.level")) == readUncommitted {
		p.Values[keyIsolation] = readUncommitted
	}
	p.Values[keyService] = anyKafka
	if strings.Contains(brokers, ".confluent.cloud:") && p.Values[keyAuth] == byPlain && p.Values[keyEncryption] == serverTLS {
		p.Values[keyService] = confluentCloud
		p.set(keyAPIKey, p.Values[keyUser])
		p.set(keyAPISecret, p.Values[keyPassword])
	}
	applying := Connector().WithDefaults(p.Values)
	maps.DeleteFunc(p.Values, func(key, _ string) bool { return applying[key] == "" })
	ignored := slices.DeleteFunc(slices.Sorted(maps.Keys(p.unused)), func(name string) bool { return !settingName.MatchString(name) })
	if len(ignored) > 0 {
		p.note("Decant does not use %s.", wording.List(ignored))
	}
	return p.Pasted, nil
}

// take returns the value under the first of the names that has one.
func (p *paste) take(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, strings.TrimSpace(p.unused[name]))
		delete(p.unused, name)
	}
	return value
}

func (p *paste) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *paste) set(key, value string) {
	if placeholder.MatchString(value) {
		setting, _ := Connector().Setting(key)
		p.note("%s is only a placeholder in the file. Enter the real value.", setting.Label)
	} else if value != "" {
		p.Values[key] = value
	}
}

func (p *paste) encryption(on bool) {
	p.Values[keyEncryption] = none
	if !on {
		return
	}
	p.Values[keyEncryption] = serverTLS
	p.take("ssl.truststore.type", "ssl.truststore.password", "ssl.keystore.type", "ssl.keystore.password")
	p.set(keyAuthority, unfold(p.take("ssl.truststore.certificates", "ssl.ca.pem")))
	p.set(keyCertificate, unfold(p.take("ssl.keystore.certificate.chain", "ssl.certificate.pem")))
	p.set(keyKey, unfold(p.take("ssl.keystore.key", "ssl.key.pem")))
	p.set(keyKeyPassword, p.take("ssl.key.password"))
	if p.take("ssl.truststore.location", "ssl.ca.location") != "" {
		p.note("The trusted certificates are in a file of their own. Paste them as the CA certificate, in PEM form; keytool -list -rfc prints those of a trust store.")
	}
	keyFile := p.take("ssl.keystore.location", "ssl.certificate.location", "ssl.key.location") != ""
	if keyFile {
		p.note("The client certificate and its key are in files of their own. Paste them in PEM form; openssl pkcs12 -nodes prints those of a key store.")
	}
	if keyFile || p.Values[keyCertificate] != "" {
		p.Values[keyEncryption] = mutualTLS
	}
	const nameCheck = "ssl.endpoint.identification.algorithm"
	if _, given := p.unused[nameCheck]; given && !strings.EqualFold(p.take(nameCheck), "https") {
		p.note("The file turns off the check of the brokers' names. Decant always makes it, so use the names in their certificates.")
	}
}

// unfold gives PEM text back the line breaks that it loses in a property.
func unfold(text string) string {
	var blocks []string
	for _, match := range pemBlock.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, "-----BEGIN "+match[1]+"-----\n"+strings.Join(strings.Fields(match[2]), "\n")+"\n-----END "+match[1]+"-----")
	}
	return cmp.Or(strings.Join(blocks, "\n"), text)
}

func (p *paste) signIn(on bool) {
	p.Values[keyAuth] = none
	mechanism := strings.ToLower(p.take("sasl.mechanism", "sasl.mechanisms"))
	switch {
	case !on:
	case mechanism == byPlain || mechanism == bySCRAM256 || mechanism == bySCRAM512:
		p.Values[keyAuth] = mechanism
		p.set(keyUser, cmp.Or(p.login["username"], p.take("sasl.username")))
		p.set(keyPassword, cmp.Or(p.login["password"], p.take("sasl.password")))
	case mechanism == byOAuth:
		const prefix = "sasl.oauthbearer."
		p.Values[keyAuth] = mechanism
		p.take("sasl.login.callback.handler.class", prefix+"method")
		p.set(keyTokenURL, p.take(prefix+"token.endpoint.url"))
		p.set(keyClientID, cmp.Or(p.take(prefix+"client.credentials.client.id", prefix+"client.id"), p.login["clientId"]))
		p.set(keyClientSecret, cmp.Or(p.take(prefix+"client.credentials.client.secret", prefix+"client.secret"), p.login["clientSecret"]))
		p.set(keyScope, cmp.Or(p.take(prefix+"scope"), p.login["scope"]))
		var extensions []string
		for _, option := range slices.Sorted(maps.Keys(p.login)) {
			if name, ok := strings.CutPrefix(option, "extension_"); ok {
				extensions = append(extensions, name+"="+p.login[option])
			}
		}
		p.set(keyExtensions, cmp.Or(p.take(prefix+"extensions"), strings.Join(extensions, ",")))
	default:
		p.note("The file signs in by a mechanism that Decant lacks, such as Kerberos or AWS IAM. Use a listener with PLAIN, SCRAM, OAUTHBEARER or mutual TLS.")
	}
}

func (p *paste) registry() {
	address, _, _ := strings.Cut(p.take("schema.registry.url"), ",")
	credentials := p.take("basic.auth.user.info", "schema.registry.basic.auth.user.info")
	// The address is not kept secret, so credentials in it move to their own settings.
	if scheme, rest, _ := strings.Cut(address, "://"); strings.Contains(rest, "@") {
		at := strings.LastIndex(rest, "@")
		address, credentials = scheme+"://"+rest[at+1:], cmp.Or(credentials, rest[:at])
	}
	user, password, whole := strings.Cut(credentials, ":")
	if !whole {
		user, password = "", credentials
	}
	if p.take("basic.auth.credentials.source", "schema.registry.basic.auth.credentials.source") == "SASL_INHERIT" {
		user, password = p.Values[keyUser], p.Values[keyPassword]
	}
	p.set(keyRegistry, address)
	p.set(keyRegistryUser, user)
	p.set(keyRegistryPassword, password)
	p.set(keyRegistryAuthority, unfold(p.take("schema.registry.ssl.truststore.certificates")))
}
