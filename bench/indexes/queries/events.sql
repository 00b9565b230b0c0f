-- A dashboard, a support desk and an analyst, over the benchmark's event table.
SELECT country, COUNT(*), SUM(price) FROM events GROUP BY country ORDER BY SUM(price) DESC LIMIT 30;
SELECT device, browser, COUNT(*) FROM events WHERE country = 'DE' GROUP BY device, browser LIMIT 100;
SELECT event_type, AVG(duration_ms) FROM events WHERE country IN ('US', 'CA') AND device = 'phone' GROUP BY event_type LIMIT 100;
SELECT campaign, SUM(price) FROM events WHERE event_type = 'purchase' GROUP BY campaign ORDER BY SUM(price) DESC LIMIT 20;
SELECT event_time, event_type, url FROM events WHERE user_id = 'user_004735' ORDER BY event_time LIMIT 100;
SELECT status_code, COUNT(*) FROM events WHERE event_time >= 1736294400000 AND event_time < 1736298000000 GROUP BY status_code LIMIT 100;
SELECT event_id, duration_ms FROM events WHERE duration_ms > 6000 AND status_code = 200 ORDER BY duration_ms DESC, event_id LIMIT 20;
SELECT DISTINCTCOUNT(user_id) FROM events WHERE sku = 'SKU-00150';
SELECT dateTrunc('DAY', event_time), COUNT(*) FROM events WHERE status_code = 503 GROUP BY dateTrunc('DAY', event_time) LIMIT 100;
SELECT COUNT(*) FROM events WHERE comment LIKE '%broken%' AND event_type = 'refund';
