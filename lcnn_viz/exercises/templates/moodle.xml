{# The parts of a Moodle XML file. Their text is escaped for HTML, and so cannot end a CDATA section. #}
{% from "diagram.html" import draw %}
{% macro html(tag) %}
<{{ tag }} format="html"><text><![CDATA[{{ caller().split() | join(" ") | safe }}]]></text></{{ tag }}>
{% endmacro %}

{% macro category(path) %}
<question type="category"><category><text>{{ path }}</text></category></question>
{% endmacro %}

{% macro variant(question, name, instruction, responses, styles) %}
{% set numerical = question.form == "number" %}
<question type="{{ 'numerical' if numerical else 'shortanswer' }}">
<name><text>{{ name }}</text></name>
{% call html("questiontext") %}
  <p>{{ question.setting }}</p>
  <div>
    {% for each in question.diagrams if not each.ruler %}{{ draw(each, question.notation, false, styles) }}{% endfor %}
  </div>
  {% set kinds = question.diagrams | sum(attribute="cells", start=()) | map(attribute="kind") | list %}
  {% if "padding" in kinds or "hole" in kinds %}<p>Dotted cells are padding; × marks a hole.</p>{% endif %}
  <p><strong>{{ question.text }}</strong></p>
  <p>{{ instruction }}</p>
{% endcall %}
{% call html("generalfeedback") %}
  <ol>{% for line in question.solution %}<li>{{ line }}</li>{% endfor %}</ol>
  <div>{% for each in question.diagrams %}{{ draw(each, question.notation, true, styles) }}{% endfor %}</div>
{% endcall %}
<defaultgrade>1</defaultgrade>
{% if not numerical %}<usecase>0</usecase>{% endif %}
{% for each in responses %}
<answer fraction="{{ each.percent }}"><text>{{ each.text }}</text>
{%- if numerical %}<tolerance>{{ each.tolerance }}</tolerance>{% endif %}
{% call html("feedback") %}{{ each.feedback }}{% endcall %}</answer>
{% endfor %}
{% call html("hint") %}{{ question.hint }}{% endcall %}
</question>
{% endmacro %}
