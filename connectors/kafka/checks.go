package kafka

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"decant/connectors"
	"decant/wording"
)

const maxBootstrapBrokers = 32

var (
	listenerPrefix = regexp.MustCompile(`^[A-Za-z_]+://`)
	hostName       = regexp.MustCompile(`^[A-Za-z0-9_]([A-Za-z0-9_.-]*)$`)
	extension      = regexp.MustCompile(`^([A-Za-z]+)=([ -~]+)$`)
)

// parseBrokers drops the listener's name before an address, as Kafka's own clients do.
func parseBrokers(list string) []string {
	brokers := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for i, broker := range brokers {
		brokers[i] = listenerPrefix.ReplaceAllString(broker, "")
	}
	return brokers
}

func checkBrokers(list string) string {
	brokers := parseBrokers(list)
	if len(brokers) == 0 || len(brokers) > maxBootstrapBrokers {
		return "Enter 1 to " + strconv.Itoa(maxBootstrapBrokers) + " brokers. Two or three are enough to find the others."
	}
	for _, broker := range brokers {
		host, port, _ := net.SplitHostPort(broker)
		number, err := strconv.ParseUint(port, 10, 16)
		switch {
		case strings.Contains(broker, "@"):
			return "Leave the user name and the password out of the address."
		case err != nil || number == 0 || !hostName.MatchString(host) && net.ParseIP(host) == nil:
			return wording.Value(broker) + " is not a host and a port. Enter each broker like kafka.example.com:9092."
		}
	}
	return ""
}

func checkTokenURL(value string) string {
	if sentence := connectors.CheckURL(value); sentence != "" {
		return sentence
	}
	address, _ := url.Parse(value)
	if ip, err := netip.ParseAddr(address.Hostname()); address.Scheme == "http" && address.Hostname() != "localhost" && (err != nil || !ip.IsLoopback()) {
		return "The client secret travels to this address, so it must start with https:// unless it is on the server itself."
	}
	return ""
}

func parseExtensions(list string) (extensions map[string]string, ok bool) {
	if list == "" {
		return nil, true
	}
	extensions = map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		match := extension.FindStringSubmatch(strings.TrimSpace(pair))
		if match == nil || match[1] == "auth" {
			return nil, false
		}
		extensions[match[1]] = match[2]
	}
	return extensions, true
}
