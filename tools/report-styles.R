# Writes inst/report.docx, from which pandoc takes the page and the styles of a Word report. Its own
# are too large for a journal's tables.
#
#   Rscript tools/report-styles.R

namespace <- 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'

# Sizes and spaces are in points.
style <- function(id, name, size = 10, before = 0, after = 6, text = "", paragraph = "") {
  sprintf(
    '<w:style w:type="paragraph" w:styleId="%s"><w:name w:val="%s"/><w:qFormat/>
     <w:pPr>%s<w:spacing w:before="%d" w:after="%d"/></w:pPr>
     <w:rPr>%s<w:sz w:val="%d"/></w:rPr></w:style>',
    id, name, paragraph, 20 * before, 20 * after, text, 2 * size
  )
}

heading <- function(level, size) {
  made <- style(
    paste0("Heading", level), paste("heading", level), size, size, 4, "<w:b/>", "<w:keepNext/>"
  )
  sub("</w:pPr>", sprintf('<w:outlineLvl w:val="%d"/></w:pPr>', level - 1), made)
}

rule <- function(side) sprintf('<w:%s w:val="single" w:sz="6" w:space="0" w:color="000000"/>', side)

styles <- c(
  sprintf("<w:styles %s>", namespace),
  '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/>
   <w:sz w:val="20"/></w:rPr></w:rPrDefault></w:docDefaults>',
  sub("<w:style ", '<w:style w:default="1" ', style("Normal", "Normal")),
  style("BodyText", "Body Text", before = 4),
  style("FirstParagraph", "First Paragraph", before = 6),
  style("Title", "Title", 18, text = "<w:b/>"), style("Date", "Date"),
  mapply(heading, 1:4, c(16, 14, 11, 9)),
  style("Compact", "Compact", 8.5, 1, 1),
  style(
    "BlockText", "Block Text", before = 6, paragraph = '<w:shd w:val="clear" w:fill="FDF0E6"/>'
  ),
  style("CaptionedFigure", "Captioned Figure", before = 12, after = 0, paragraph = "<w:keepNext/>"),
  style("ImageCaption", "Image Caption", 9, text = "<w:i/>"),
  '<w:style w:type="table" w:default="1" w:styleId="Table"><w:name w:val="Table"/><w:tblPr>',
  "<w:tblBorders>", rule(c("top", "bottom")), "</w:tblBorders><w:tblCellMar>",
  sprintf('<w:%s w:w="70" w:type="dxa"/>', c("left", "right")), "</w:tblCellMar></w:tblPr>",
  '<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>', rule("bottom"), "</w:tcBorders>",
  '<w:vAlign w:val="bottom"/></w:tcPr></w:tblStylePr></w:style></w:styles>'
)

# A4, with margins that leave the same width on US letter paper.
page <- sprintf(
  '<w:document %s><w:body><w:sectPr><w:pgSz w:w="11906" w:h="16838"/>
   <w:pgMar w:top="1440" w:right="1273" w:bottom="1440" w:left="1273" w:header="720"
   w:footer="720" w:gutter="0"/></w:sectPr></w:body></w:document>', namespace
)

target <- file.path(normalizePath("inst"), "report.docx")
unlink(target)
withr::with_tempdir({
  dir.create("word")
  writeLines(styles, "word/styles.xml")
  writeLines(page, "word/document.xml")
  utils::zip(target, c("word/styles.xml", "word/document.xml"), "-qX")
})
