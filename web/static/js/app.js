import "./morph.js";
import "./requests.js";
import "./controls.js";
import "./upload.js";
import "./expression.js";
import "./range.js";
