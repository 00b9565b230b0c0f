package pinot

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"decant/problem"
)

// ServerAddress says where a server listens. As an override, an empty part keeps what the cluster says.
type ServerAddress struct {
	// Admin is the base URL of its REST API.
	Admin string `json:"admin,omitempty"`
	// Query is the HOST:PORT of its gRPC query service, after tls:// if that is encrypted.
	Query string `json:"query,omitempty"`
}

const tlsPrefix = "tls://"

// Validate reports faults at the fields "admin" and "query".
func (a ServerAddress) Validate() error {
	var faults problem.List
	if a.Admin != "" {
		if newEndpoint("server", a.Admin, "8097", &faults); len(faults) > 0 {
			faults[0].Field = "admin"
		}
	}
	if a.Query != "" {
		host, port, err := net.SplitHostPort(strings.TrimPrefix(a.Query, tlsPrefix))
		if number, _ := strconv.ParseUint(port, 10, 32); err != nil || host == "" || strings.ContainsAny(host, "/@?# \x00") || number == 0 || number > 65535 {
			faults.Add("query", "The server's gRPC address is not a host and a port. Write it like localhost:8090, or tls://localhost:8090 if it is encrypted.")
		}
	}
	return faults.Err()
}

// Server talks to one server directly, which is the only way to hear from a chosen replica.
type Server struct {
	// ID is the instance's name. Address lacks the parts for which the server has no port.
	ID      string
	Address ServerAddress

	client, cluster *Client
	admin           endpoint
}

// Server looks up where an instance listens. An override of Admin alone also moves Query to that host.
func (c *Client) Server(ctx context.Context, id string, override ServerAddress) (*Server, error) {
	if err := override.Validate(); err != nil {
		return nil, err
	}
	var instance struct {
		HostName            string
		AdminPort, GRPCPort int
	}
	if err := c.get(ctx, "describe server "+id, route("instances", id), nil, &instance); err != nil {
		return nil, err
	}
	// Older releases record the instance's prefix as part of its host name.
	host := strings.TrimPrefix(instance.HostName, "Server_")
	if moved, err := url.Parse(strings.TrimSpace(override.Admin)); err == nil {
		host = cmp.Or(moved.Hostname(), host)
	}
	s := &Server{ID: id, Address: override, cluster: c}
	if s.Address.Admin == "" && instance.AdminPort > 0 {
		s.Address.Admin = "http://" + net.JoinHostPort(host, strconv.Itoa(instance.AdminPort))
	}
	if s.Address.Query == "" && instance.GRPCPort > 0 {
		s.Address.Query = net.JoinHostPort(host, strconv.Itoa(instance.GRPCPort))
	}
	s.admin = newEndpoint("server", s.Address.Admin, "", new(problem.List))
	s.client = &Client{http: c.http, secrets: c.secrets, patience: c.patience, authorization: c.authorizationOver(strings.HasPrefix(s.admin.url, "https:"))}
	return s, nil
}

// ServerAddresses returns where each of the cluster's servers listens, by instance name.
func (c *Client) ServerAddresses(ctx context.Context) (map[string]ServerAddress, error) {
	var reply struct{ Instances []string }
	if err := c.get(ctx, "list its instances", "/instances", nil, &reply); err != nil {
		return nil, err
	}
	addresses := map[string]ServerAddress{}
	for _, id := range reply.Instances {
		// Pinot takes any instance for a server whose name does not say otherwise.
		if role, _, _ := strings.Cut(id, "_"); role != "Controller" && role != "Broker" && role != "Minion" {
			server, err := c.Server(ctx, id, ServerAddress{})
			if err != nil {
				return nil, err
			}
			addresses[id] = server.Address
		}
	}
	return addresses, nil
}

// authorizationOver keeps credentials that reach the controller encrypted off a server's plain connection.
func (c *Client) authorizationOver(encrypted bool) string {
	if !encrypted && strings.HasPrefix(c.controller.url, "https:") {
		return ""
	}
	return c.authorization
}

// QueryAccess returns how to reach the gRPC query service. The TLS settings are nil for a plain connection.
func (s *Server) QueryAccess() (target string, settings *tls.Config, authorization string) {
	target, encrypted := strings.CutPrefix(s.Address.Query, tlsPrefix)
	if transport, ok := s.cluster.http.Transport.(*http.Transport); ok && encrypted {
		settings = transport.TLSClientConfig.Clone()
	}
	return target, settings, s.cluster.authorizationOver(encrypted)
}

// Redact makes text that the server wrote fit to show.
func (s *Server) Redact(text string) string { return s.cluster.redact(text) }

func (s *Server) do(ctx context.Context, request call, reply any) error {
	if request.to = s.admin; request.to.url == "" {
		return problem.New(problem.Unavailable, "The cluster names no HTTP port for server %s, as happens when it speaks only HTTPS. Give its address as an override.", s.ID)
	}
	err := s.client.do(ctx, request, reply)
	if code := problem.CodeOf(err); (code == problem.Unauthorized || code == problem.Forbidden) && s.client.authorization != s.cluster.authorization {
		return problem.New(problem.Unauthorized, "The server at %s asks for credentials, which Decant sends it only over HTTPS. Give its https address as an override.", s.admin.url)
	}
	return err
}

// SegmentCRCs returns the checksum of each segment of a real-time table that the server holds.
func (s *Server) SegmentCRCs(ctx context.Context, table string) (crcs map[string]string, err error) {
	err = s.do(ctx, call{purpose: "list the segments of table " + table, method: http.MethodGet, path: route("tables", RealtimeName(table), "segments", "crc")}, &crcs)
	return crcs, err
}

// ValidDocs describes one bitmap of one replica.
type ValidDocs struct {
	Segment    string `json:"segmentName"`
	SegmentCRC string `json:"segmentCrc"`
	Type       string `json:"validDocIdsType"`
	// Status is the server's: GOOD once it has started. Older releases leave it out.
	Status string `json:"serverStatus"`

	// These come from ValidDocsMetadata. Only releases after 1.5.1 send Diagnostics, and only for snapshots.
	Total       int64           `json:"totalDocs"`
	Valid       int64           `json:"totalValidDocs"`
	Diagnostics json.RawMessage `json:"diagnostics,omitempty"`

	// Bitmap comes from ValidDocsBitmap, in Roaring's portable format.
	Bitmap []byte `json:"bitmap,omitempty"`
}

// ValidDocsMetadata describes a type of bitmap for those of the segments that are sealed and have one. It needs
// Capabilities.ValidDocBitmaps.
func (s *Server) ValidDocsMetadata(ctx context.Context, table, bitmapType string, segments []string) (found []ValidDocs, err error) {
	err = s.do(ctx, call{
		purpose: "describe the valid rows of table " + table, method: http.MethodPost, path: route("tables", RealtimeName(table), "validDocIdsMetadata"),
		query: url.Values{"validDocIdsType": {bitmapType}}, body: map[string][]string{"segments": segments},
	}, &found)
	return found, err
}

// ValidDocsBitmap downloads one bitmap. It needs Capabilities.ValidDocBitmaps.
func (s *Server) ValidDocsBitmap(ctx context.Context, table, bitmapType, segment string) (found ValidDocs, err error) {
	err = s.do(ctx, call{
		purpose: "send the valid rows of segment " + segment, method: http.MethodGet, path: route("segments", RealtimeName(table), segment, "validDocIdsBitmap"),
		query: url.Values{"validDocIdsType": {bitmapType}},
	}, &found)
	return found, err
}
